import pytest


@pytest.fixture
def clp(tmp_path, monkeypatch):
    """Saves a text in the current folder, which is a new one, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def save(text, name="program.clp"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return save
