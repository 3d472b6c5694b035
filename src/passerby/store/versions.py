"""The header that every stored format carries."""

import json
from pathlib import Path
from typing import Any

from passerby.core.errors import InputError
from passerby.core.files import write_text
from passerby.store.migrations import migrated

VERSIONS = {"episodes": 3, "run": 7, "metrics": 1, "checkpoint": 2, "results": 1, "study": 1}
VERSIONS |= {"people": 1, "scenes": 1}


def header(kind: str) -> dict[str, Any]:
    return {"format": f"passerby-{kind}", "version": VERSIONS[kind]}


def check_header(path: Path, kind: str, document: object) -> None:
    if not isinstance(document, dict) or document.get("format") != f"passerby-{kind}":
        raise InputError(f"{path} is not a passerby {kind} file; check the path")
    if document.get("version") not in range(1, VERSIONS[kind] + 1):
        raise InputError(
            f"{path} has format version {document.get('version')}, and this passerby reads "
            f"up to version {VERSIONS[kind]}; upgrade passerby"
        )


def write_document(path: Path, kind: str, fields: dict[str, Any]) -> None:
    write_text(path, json.dumps(header(kind) | fields, indent=2) + "\n")


def read_document(path: Path, kind: str) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy") from error
    check_header(path, kind, document)
    fields = {key: value for key, value in document.items() if key not in header(kind)}
    try:
        return migrated(kind, document["version"], fields)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy") from error
