import pytest

from coterie.errors import InputError, StudyConflictError, UnknownStudyError
from coterie.ids import Secret
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.settings import Settings
from samples import SECRET


def test_settings_are_read_as_people_type_them():
    typed = {"window": "7d", "hours": "22-6", "days_of_week": "Fri-Mon", "k": "4", "slot": "1h"}
    assert Settings().changed(typed) == Settings(
        window=7, hours=(22, 6), days_of_week=("mon", "fri", "sat", "sun"), k=4, slot=3600
    )
    assert Settings(k=4).changed({"k": "none"}).k is None


def test_a_flag_overrides_the_preset():
    settings = Settings().changed({"hours": "8-20", "preset": "paper"})
    assert (settings.hours, len(settings.days_of_week)) == ((8, 20), 5)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("timezone", "Mars/Olympus"),
        ("timezone", "../../etc/passwd"),
        ("window", "0"),
        ("hours", "9-25"),
        ("slot", "7m"),
        ("method", "magic"),
        ("epsilon", "1.5"),
        ("colour", "red"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        Settings().changed({name: value})


def test_ensure_creates_a_study_or_checks_its_settings(store):
    studies = Studies(StoredRecords(store), SECRET)
    made = studies.ensure("a", {"k": "3"})
    assert studies.ensure("a", {}) == studies.ensure("a", {"k": 3}) == made
    with pytest.raises(StudyConflictError, match="k is 3"):
        studies.ensure("a", {"k": "4"})


def test_default_always_exists_and_a_deleted_study_does_not(store):
    studies = Studies(StoredRecords(store), SECRET)
    studies.create("a", {})
    studies.delete("a")
    studies.delete("default")
    assert [study.name for study in studies.all()] == ["default"]
    with pytest.raises(UnknownStudyError):
        studies.get("a")


@pytest.mark.parametrize("name", ["", "a/b", "{a}", "a b", "x" * 65, "a\n"])
def test_a_name_that_could_escape_its_keys_is_refused(store, name):
    with pytest.raises(InputError, match="name"):
        Studies(StoredRecords(store), SECRET).create(name, {})


def test_another_secret_is_refused(store):
    Studies(StoredRecords(store), SECRET)
    with pytest.raises(InputError, match="another secret"):
        Studies(StoredRecords(store), Secret("a second secret, as long"))
