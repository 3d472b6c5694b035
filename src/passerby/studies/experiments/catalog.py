"""Every study, by name."""

from passerby.studies.experiments import covy, ditto, l2b, navdreams, rddrl

STUDIES = navdreams.STUDIES | l2b.STUDIES | covy.STUDIES | ditto.STUDIES | rddrl.STUDIES
