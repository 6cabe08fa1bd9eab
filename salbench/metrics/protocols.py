"""Protocols: each one names every convention on which evaluation tools differ.

To change one convention, use `dataclasses.replace(PROTOCOLS[name], name=..., field=...)`, or write
a file as `protocol_files` reads it.
"""

from pathlib import Path

from salbench.errors import InputError
from salbench.metrics.definitions import Protocol
from salbench.metrics.fixations.protocols import FIXATION_PROTOCOLS
from salbench.metrics.objects.protocols import OBJECT_PROTOCOLS
from salbench.metrics.scanpaths.protocols import SCANPATH_PROTOCOLS
from salbench.yaml_files import is_yaml_name

PROTOCOLS: dict[str, Protocol] = {
    protocol.name: protocol
    for protocol in (*OBJECT_PROTOCOLS, *FIXATION_PROTOCOLS, *SCANPATH_PROTOCOLS)
}

DEFAULT_PROTOCOLS: dict[str, str] = {
    "objects": "zhai2021",
    "fixations": "qian2013",
    "scanpaths": "chen2021",
}


def find_protocol(protocol: str | Path | Protocol | None, kind: str | None = None) -> Protocol:
    """Return the protocol of a name or a YAML file, checked against `kind`, or its default."""
    if protocol is None:
        protocol = DEFAULT_PROTOCOLS[kind or "objects"]
    suitable = ", ".join(name for name, known in PROTOCOLS.items() if kind in (None, known.kind))
    if isinstance(protocol, str | Path):
        protocol = _named(str(protocol), suitable)
    if kind not in (None, protocol.kind):
        raise InputError(
            f"the protocol {protocol.name} scores {protocol.kind}; for {kind} use one of {suitable}"
        )
    return protocol


def _named(name: str, suitable: str) -> Protocol:
    if is_yaml_name(name):
        from salbench.metrics.protocol_files import read_protocol  # which imports this module

        return read_protocol(Path(name).expanduser())
    if name not in PROTOCOLS:
        raise InputError(f"unknown protocol {name!r}; choose from {suitable}, or a .yaml file")
    return PROTOCOLS[name]
