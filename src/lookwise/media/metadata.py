"""The keywords and XMP that a photo carries inside it."""

from pathlib import Path

from PIL import ExifTags, Image, IptcImagePlugin

from lookwise.media.photos import FORMATS
from lookwise.runtime.files import text_encoding

_IPTC_KEYWORDS = (2, 25)


def embedded_metadata(path: Path) -> tuple[bytes, list[str]]:
    """Its XMP packet, or nothing; and the keywords of IPTC and of Windows' EXIF field."""
    with Image.open(path, formats=FORMATS) as image:
        # A PNG may have its metadata after its pixels.
        windows = image.getexif().get(ExifTags.Base.XPKeywords, b"")
        if image.format == "PNG":
            image.load()
        iptc = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_KEYWORDS) or []
        packet = image.info.get("xmp") or b""
    listed = b"\n".join([iptc] if isinstance(iptc, bytes) else iptc)
    keywords = listed.decode(text_encoding(listed) or "latin-1").split("\n")
    keywords += bytes(windows).decode("utf-16-le", "replace").rstrip("\0").split(";")
    return packet.encode() if isinstance(packet, str) else packet, list(filter(None, keywords))
