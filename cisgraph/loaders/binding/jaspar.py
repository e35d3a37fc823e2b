"""JASPAR, as the pyjaspar package holds it."""

JASPAR_ID = r"MA\d{4}\.\d+"


def jaspar_names(required: bool) -> dict[str, str]:
    return {}
