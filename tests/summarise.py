#!/usr/bin/env python3
"""summarise.py REPORT.xml...: lists the failures and skips in JUnit reports, and counts the tests."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def main():
    passed, failures, skips = 0, [], Counter()
    for report in map(Path, sys.argv[1:]):
        if not report.exists():
            failures.append(f"{report.stem}: the program left no report")
            continue
        for case in ElementTree.parse(report).iter("testcase"):
            if (failure := next(case.iterfind("failure"), case.find("error"))) is not None:
                failures.append(f"{report.stem}: {case.get('classname')}.{case.get('name')}\n{failure.get('message')}")
            elif (skip := case.find("skipped")) is not None:
                skips[skip.get("message").strip().splitlines()[-1]] += 1
            else:
                passed += 1
    for failure in failures:
        print("FAILED", failure)
    for reason, count in skips.items():
        print(f"SKIPPED {count}: {reason}")
    print(f"{passed} passed, {len(failures)} failed, {skips.total()} skipped")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
