"""The report of a study, built from its result folder alone."""

from contextlib import nullcontext

from recloop.study.folder.claim import claimed
from recloop.study.folder.ledger import Ledger
from recloop.study.stored_study import StoredStudy


def write_report(results: StoredStudy) -> None:
    """Write report.html, methods.md, figures/ and tables/."""
    from recloop.study.report.document import write_document  # a study without a report needs no matplotlib

    # A folder of format 1 has no ledger, and only a claim on it tells the user's files from recloop's.
    has_ledger = Ledger(results.folder).path.exists()
    with nullcontext() if has_ledger else claimed(results.folder, "run", overwrite=False):
        write_document(results)
