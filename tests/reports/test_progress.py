from xpmigrate.model.events import Event
from xpmigrate.reports.progress import Log


def test_a_log_names_each_reason_for_waiting_once_and_counts_the_rest(capsys):
    waiting = {f"Provider p{number}": f"its pod is slow (pod p{number}-x)" for number in range(26)}
    waiting |= {f"Function f{number}": f"reason {number}" for number in range(4)}
    Log()(Event("waiting", "2027-01-01T10:00:00Z", "Wait for Healthy", waiting_for=waiting, total=40))
    assert capsys.readouterr().err == (
        "10:00:00   Wait for Healthy (10 of 40 ready). Provider p0 and 25 more: its pod is slow (pod p0-x); "
        "Function f0: reason 0; Function f1: reason 1; 2 more for other reasons\n"
    )
