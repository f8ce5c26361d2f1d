import io
import itertools
import zipfile

import pytest


@pytest.fixture(scope="session")
def zipped():
    def build(files):
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return stream.getvalue()

    return build


@pytest.fixture
def save(tmp_path):
    """Save a file's content, or a folder's files by name, and give the path."""
    numbers = itertools.count()

    def write(content, name="download"):
        path = tmp_path / str(next(numbers)) / name
        for inner, data in content.items() if isinstance(content, dict) else [("", content)]:
            (path / inner).parent.mkdir(parents=True, exist_ok=True)
            (path / inner).write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return write
