"""Keywords under a `Lookwise` root, in the sidecars that digiKam, darktable and Immich read."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from lookwise.core.errors import PhotoError, UsageError
from lookwise.core.results import Ranked, Result
from lookwise.media.metadata import embedded_metadata
from lookwise.render.captions import best_actions
from lookwise.runtime.files import atomic_path

ROOT = "Lookwise"

Keyword = tuple[str, ...]
"""A path in the tree of keywords."""

_LEAST_PROBABILITY = 0.3
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_FLAT = ("http://purl.org/dc/elements/1.1/", "dc:subject")
_TREES = {
    ("http://ns.adobe.com/lightroom/1.0/", "lr:hierarchicalSubject"): ("rdf:Bag", "|"),
    ("http://www.digikam.org/ns/1.0/", "digiKam:TagsList"): ("rdf:Seq", "/"),
}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'.encode()


def keywords(result: Result) -> list[Keyword]:
    found: dict[str, Sequence[Ranked]] = {
        "Scene": (result.scenes or [])[:1],
        "Action": best_actions(result),
        "Object": result.objects or [],
    }
    paths = (
        (ROOT, kind, _clean(re.sub(r"[|/]", " ", item.label)))
        for kind, items in found.items()
        for item in items
        if item.probability >= _LEAST_PROBABILITY
    )
    return list(dict.fromkeys(paths))


def write_xmp(result: Result) -> None:
    """Write `farm.jpg.xmp`. Only keywords under the root are replaced, and the photo is only read.

    A sidecar that cannot be understood is left as it is, and raises `PhotoError`.
    """
    if result.checked().path is None:
        raise UsageError("This result has no path, so it has no place for a sidecar.")
    photo = Path(str(result.path))
    sidecar = photo.with_name(f"{photo.name}.xmp")
    try:
        _update(photo, sidecar, keywords(result))
    except (ExpatError, ValueError, LookupError) as error:
        message = f"The XMP in or beside {photo} cannot be read ({error}), so none was written"
        raise PhotoError("bad_sidecar", message) from error
    except OSError as error:
        raise PhotoError("bad_sidecar", f"{sidecar} cannot be written: {error.strerror}") from error


def _update(photo: Path, sidecar: Path, ours: list[Keyword]) -> None:
    inside, flat = embedded_metadata(photo)
    old = sidecar.read_bytes() if sidecar.exists() else b""
    # A new sidecar hides Adobe's `farm.xmp` and the photo's own fields, so it starts as a copy.
    adobe = photo.with_suffix(".xmp")
    document = _parsed(old or (adobe.read_bytes() if adobe.is_file() else b"") or inside or _EMPTY)
    before = _tree(document)
    is_first = not any(path[0] == ROOT for path in before)
    if is_first and not ours:
        return
    theirs: list[Keyword] = []
    if is_first:
        # Each program reads only the first list that it finds, so each must hold every keyword.
        sources = [document, _parsed(inside or _EMPTY)]
        theirs = [path for source in sources for path in _tree(source) if path[0] != ROOT]
        flat = [*(text for source in sources for text in _texts(source, _FLAT)), *map(_clean, flat)]
        _add(document, _FLAT, "rdf:Bag", flat)
        known = {name for path in theirs for name in path}
        theirs += [(text,) for text in flat if text not in known]
    for name, (container, separator) in _TREES.items():
        for item in _items(document, name):
            if _text(item).split(separator)[0] == ROOT and item.parentNode:
                item.parentNode.removeChild(item)
        _add(document, name, container, map(separator.join, [*theirs, *ours]))
    if old and _tree(document) == before:
        return
    with atomic_path(sidecar) as temporary:
        temporary.write_bytes("\n".join(node.toxml() for node in document.childNodes).encode())
        if old:
            shutil.copymode(sidecar, temporary)


def _parsed(content: bytes) -> minidom.Document:
    # Cameras pad a packet with zeros, but in UTF-16 a zero is half of a character.
    document = minidom.parseString(content if 0 in content[:4] else content.rstrip(b"\0"))
    if document.doctype or not document.getElementsByTagNameNS(_RDF, "RDF"):
        raise ValueError("it is not XMP")
    return document


def _tree(document: minidom.Document) -> list[Keyword]:
    return [
        tuple(text.split(separator))
        for name, (_, separator) in _TREES.items()
        for text in _texts(document, name)
    ]


def _lists(document: minidom.Document, name: tuple[str, str]) -> list[minidom.Element]:
    return list(document.getElementsByTagNameNS(name[0], name[1].partition(":")[2]))


def _items(document: minidom.Document, name: tuple[str, str]) -> list[minidom.Element]:
    return [li for each in _lists(document, name) for li in each.getElementsByTagNameNS(_RDF, "li")]


def _texts(document: minidom.Document, name: tuple[str, str]) -> list[str]:
    return list(filter(None, map(_text, [*_lists(document, name), *_items(document, name)])))


def _text(element: minidom.Element) -> str:
    return "".join(
        node.data for node in element.childNodes if isinstance(node, minidom.Text)
    ).strip()


def _clean(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _add(
    document: minidom.Document, name: tuple[str, str], container: str, texts: Iterable[str]
) -> None:
    there = _texts(document, name)
    if not (new := [text for text in dict.fromkeys(texts) if text and text not in there]):
        return

    def child(parent: minidom.Element, namespace: str, tag: str) -> minidom.Element:
        # Each element declares its own prefix, since the file may use another.
        element = document.createElementNS(namespace, tag)
        if parent.prefix != element.prefix or parent.namespaceURI != namespace:
            element.setAttribute(f"xmlns:{element.prefix}", namespace)
        parent.appendChild(element)
        return element

    if not _lists(document, name):
        root = document.getElementsByTagNameNS(_RDF, "RDF")[0]
        about = next(
            (
                d.getAttributeNS(_RDF, "about")
                for d in root.getElementsByTagNameNS(_RDF, "Description")
            ),
            "",
        )
        description = child(root, _RDF, "rdf:Description")
        description.setAttributeNS(_RDF, "rdf:about", about)
        child(description, *name)
    element = _lists(document, name)[0]
    holders = [node for node in element.childNodes if isinstance(node, minidom.Element)]
    if not holders:
        # Some programs write a single keyword without a list around it.
        new = [*filter(None, [_text(element)]), *new]
        del element.childNodes[:]
        holders = [child(element, _RDF, container)]
    for text in new:
        child(holders[0], _RDF, "rdf:li").appendChild(document.createTextNode(text))
