"""Why a fact is there, and why a rule is not firing."""
