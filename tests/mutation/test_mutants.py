"""Plants seeded faults in real models: PROGRAM own|corpus. Each must be found, and located."""

import sys
import tempfile
from pathlib import Path

from mutants import Lab
from subjects import CORPUS, own_subjects, small_subjects

SKIPPED = 77
SEED = 1


def main():
    program, group = sys.argv[1:]
    if group == "corpus" and not (CORPUS / "models").exists():
        print("skipped: the corpus is absent; set IRSCOPE_CORPUS")
        return SKIPPED
    counted, failures = 0, []
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(program), Path(folder))
        for subject in own_subjects(lab) if group == "own" else small_subjects(lab):
            for mutant in lab.mutants(subject, SEED, each=2):
                if not mutant.counts:
                    continue
                counted += 1
                _, located, summary = lab.judge(subject, mutant)
                if not located:
                    where = f"{subject.name} in {subject.form}, {mutant.fault} at {mutant.node}"
                    failures.append(f"{where}: {summary}")
            untouched = lab.irscope(
                "compare", subject.model, subject.reference, "--inputs", lab.inputs
            )
            if untouched["verdict"] == "mismatch":
                failures.append(f"{subject.name} in {subject.form}: {untouched['summary']}")
    print(*failures, f"{counted} faults, {len(failures)} failures", sep="\n")
    return 1 if failures or counted < 10 else 0


if __name__ == "__main__":
    sys.exit(main())
