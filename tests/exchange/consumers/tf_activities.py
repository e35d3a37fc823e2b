"""decoupler's TF activities in samples (a CSV), from a weighted network and from a GMT file."""

import json
import sys

import offline  # noqa: F401

# isort: split
import decoupler
import pandas as pd

if __name__ == "__main__":
    samples = pd.read_csv(sys.argv[1], index_col=0)
    networks = {"weights": pd.read_csv(sys.argv[2], sep="\t"), "gmt": decoupler.pp.read_gmt(sys.argv[3])}
    scores = {name: decoupler.mt.ulm(samples, net, tmin=3)[0] for name, net in networks.items()}
    print(json.dumps({name: table.to_dict(orient="list") for name, table in scores.items()}))
