"""Drives whatever `hive` and `beeline` are on the PATH with Airflow's own HiveCliHook.

The connection hive_cli_default says which of them, and where the server is.
"""

import logging
import sys
from pathlib import Path

from airflow.exceptions import AirflowException
from airflow.providers.apache.hive.hooks.hive import HiveCliHook


class Messages(logging.Logger):
    """Keeps what the hook logs, which is the only result of test_hql."""

    def __init__(self) -> None:
        super().__init__("hook")
        self.lines: list[str] = []

    def handle(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


def main(data: Path) -> None:
    hook = HiveCliHook(mapred_queue="etl", mapred_queue_priority="HIGH", mapred_job_name="a job")
    messages = Messages()
    hook._log = messages

    data.parent.mkdir(exist_ok=True)
    data.write_text("ana,30\nbo,12\n")
    hook.load_file(
        str(data), "visits", field_dict={"who": "string", "seconds": "int"},
        partition={"dt": "2024-05-01"}, recreate=True,
    )  # fmt: skip
    printed = hook.run_cli(
        "-- a comment; it's harmless\n"
        "SELECT concat('total=', sum(seconds)) FROM visits WHERE dt = '${hiveconf:day}';",
        hive_conf={"day": "2024-05-01"},
    )
    assert "total=42" in printed, printed

    try:
        hook.run_cli("SELECT nosuch FROM visits; DROP TABLE visits")
    except AirflowException as failure:
        assert "SemanticException" in str(failure), failure
    else:
        raise AssertionError("a failure went unnoticed")

    hook.test_hql("INSERT INTO visits SELECT * FROM visits")
    assert messages.lines[-1] == "SUCCESS", messages.lines
    hook.test_hql("INSERT INTO visits\nSELECT * FORM visits")
    assert "ParseException line 2:" in messages.lines[-2], messages.lines
    assert "FORM" in messages.lines[-1], messages.lines


if __name__ == "__main__":
    main(Path(sys.argv[1]))
