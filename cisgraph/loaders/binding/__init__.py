"""Which TFs bind which regions: from tables of sites, or from scanning a genome with motifs."""

from cisgraph.loaders.binding.load import Binding, load_binding
from cisgraph.loaders.binding.spec import BindingSpec

__all__ = ["Binding", "BindingSpec", "load_binding"]
