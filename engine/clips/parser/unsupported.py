"""The parts of CLIPS that are left out, so that a message can name them."""

_INTERNAL = """
    bload bsave bload-facts bsave-facts bload-instances bsave-instances constructs-to-c
    mem-used mem-requests release-mem conserve-mem options
    get-beta-memory-resizing set-beta-memory-resizing get-function-restrictions set-locale new call apropos
"""
_PROFILER = """
    profile profile-info profile-reset get-profile-percent-threshold set-profile-percent-threshold
    join-activity join-activity-reset
"""
_REASONS = {
    _INTERNAL: "belongs to CLIPS's C implementation, and is not supported",
    _PROFILER: "belongs to CLIPS's profiler, which is not supported; try defrule run --profile",
    "fetch toss print-region get-region": "belongs to CLIPS's help-file reader, which is not supported",
    "system": "is not supported: a rule program cannot start other programs",
}

UNSUPPORTED = {name: f"{name} {reason}" for names, reason in _REASONS.items() for name in names.split()}
