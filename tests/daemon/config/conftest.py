import pytest

from refreshd.daemon.config import load as load_module
from refreshd.daemon.config.load import load_settings
from refreshd.daemon.errors import UsageError


@pytest.fixture(autouse=True)
def no_settings_file(tmp_path, monkeypatch):
    """An empty working folder, on a machine without a settings file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("REFRESHD_CONFIG", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home" / ".config"))
    monkeypatch.setattr(load_module, "SYSTEM_FOLDER", str(tmp_path / "etc"))


@pytest.fixture
def load(tmp_path):
    def load(content="", *overrides):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "my.toml").write_bytes(data)
        return load_settings("my.toml", None, overrides)

    return load


@pytest.fixture
def refusal(load):
    def refusal(content="", *overrides):
        with pytest.raises(UsageError) as caught:
            load(content, *overrides)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
