import pytest

from hatch_patches.releases.urls import as_url


def test_a_login_is_not_echoed_where_the_scheme_is_missing(tmp_path):
    with pytest.raises(ValueError, match=r"^index\.test/simple is no URL"):
        as_url("secret@index.test/simple", tmp_path)
