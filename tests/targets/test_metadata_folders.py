import pytest

from support.environments import distribution_files, write_files
from support.samples import FILES, swap, value

pytestmark = pytest.mark.slow(offline=True)


@pytest.mark.parametrize(
    ("name", "version", "folder"),
    [
        ("pkg", "unknown", "pkg-unknown.dist-info"),
        ("pkg", "git.abc123", "pkg-git.abc123.dist-info"),
        ("my-pkg", "dev", "my_pkg-dev.dist-info"),
        ("my-pkg", "nightly-3", "my-pkg-nightly-3.dist-info"),
        ("my-pkg", "1.0", "my-pkg-1.0.dist-info"),
    ],
)
def test_a_folder_name_with_any_version(env, name, version, folder):
    usual = f"{name.replace('-', '_')}-{version}.dist-info"
    files = distribution_files(name, version, FILES)
    files[f"{usual}/RECORD"] = files[f"{usual}/RECORD"].replace(usual.encode(), folder.encode())
    write_files(env.site, {path.replace(usual, folder): data for path, data in files.items()})
    env.patch("a", swap(), package=name)
    (entry,) = env.patches("apply", "--json").expect(0).json["patches"]
    assert (entry["state"], entry["version"], value(env)) == ("applied", version, "uno")
    env.patches("verify").expect(0)
