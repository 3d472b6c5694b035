"""Imitation in closed loop, which DITTO's report on Nocturne left unmeasured."""

from passerby.studies.experiments.design import ABOVE, BELOW, Claim, Entry, Study, Test

_MOST, _FEW, _FEWEST, _SHARP = "2,000 at 64 px", "200 at 64 px", "20 at 64 px", "200 at 128 px"
_CONDITIONS = {  # demonstrations, pixels, and the share of the budget
    _MOST: (2000, 64, 3.0),
    _FEW: (200, 64, 1.0),
    _FEWEST: (20, 64, 1.0),
    _SHARP: (200, 128, 1.0),
}
_TESTS = {column: Test("town") for column in _CONDITIONS}

STUDIES = {
    "imitation": Study(
        "BC, D-BC and DITTO, by the number of demonstrations and the image size",
        "In each column all methods and seeds learn from the same demonstrations of the expert, "
        "for the same time, which covers any world model. They are tested in unseen towns.",
        entries=(
            *(
                Entry(
                    method,
                    method,
                    "town",
                    settings={"cone": {"size": size}},
                    share=share,
                    tests={column: _TESTS[column]},
                    taught=count,
                )
                for column, (count, size, share) in _CONDITIONS.items()
                for method in ("bc", "d-bc", "ditto")
            ),
            Entry("coast", "coast", "town", share=0, tests=_TESTS),
        ),
        claims=(
            Claim("DITTO succeeds more often than D-BC", "ditto", "d-bc", ABOVE, (_MOST,)),
            Claim("D-BC succeeds more often than BC", "d-bc", "bc", ABOVE, (_MOST,)),
            Claim("DITTO succeeds more often than BC", "ditto", "bc", ABOVE, (_MOST,)),
            Claim("It does so with few demonstrations too", "ditto", "bc", ABOVE, (_FEW, _FEWEST)),
            Claim("It keeps closer to the log than BC", "ditto", "bc", BELOW, measure="ade"),
        ),
        measures=("collision", "off_road", "ade", "fde"),
    ),
}
