"""The parts of CLIPS that are left out, so that a message can name them."""

_COOL = """
    defclass definstances defmessage-handler object send preview-send put get dynamic-get dynamic-put
    init-slots make-instance initialize-instance modify-instance duplicate-instance message-modify-instance
    message-duplicate-instance active-make-instance active-initialize-instance active-modify-instance
    active-duplicate-instance active-message-modify-instance active-message-duplicate-instance unmake-instance
    delete-instance instances ppinstance instance-name instance-address instance-existp instancep
    instance-addressp save-instances load-instances restore-instances bload-instances bsave-instances
    any-instancep find-instance find-all-instances do-for-instance do-for-all-instances
    delayed-do-for-all-instances object-pattern-match-delay class class-existp class-slots class-superclasses
    class-subclasses class-reactivep class-abstractp superclassp subclassp describe-class browse-classes
    list-defclasses get-defclass-list ppdefclass undefclass defclass-module set-class-defaults-mode
    get-class-defaults-mode definstances-module get-definstances-list list-definstances ppdefinstances
    undefinstances call-next-handler next-handlerp override-next-handler message-handler-existp
    ppdefmessage-handler list-defmessage-handlers undefmessage-handler get-defmessage-handler-list slot-existp
    slot-insert$ slot-replace$ slot-delete$ slot-direct-insert$ slot-direct-replace$ slot-direct-delete$
    slot-default-value slot-direct-accessp slot-publicp slot-initablep slot-writablep slot-cardinality
    slot-range slot-allowed-classes slot-allowed-values slot-types slot-sources slot-facets
"""
_GENERIC = """
    defgeneric defmethod call-next-method next-methodp override-next-method call-specific-method
    list-defgenerics list-defmethods ppdefgeneric ppdefmethod undefgeneric undefmethod preview-generic
    defgeneric-module get-method-restrictions get-defmethod-list get-defgeneric-list
"""
_INTERNAL = """
    bload bsave bload-facts bsave-facts constructs-to-c mem-used mem-requests release-mem conserve-mem options
    get-beta-memory-resizing set-beta-memory-resizing get-function-restrictions set-locale new call apropos
"""
_PROFILER = """
    profile profile-info profile-reset get-profile-percent-threshold set-profile-percent-threshold
    join-activity join-activity-reset
"""
_REASONS = {
    _COOL: "belongs to COOL, CLIPS's object system, which is not supported",
    _GENERIC: "belongs to CLIPS's generic functions, which are not supported",
    _INTERNAL: "belongs to CLIPS's C implementation, and is not supported",
    _PROFILER: "belongs to CLIPS's profiler, which is not supported; try defrule run --profile",
    "fetch toss print-region get-region": "belongs to CLIPS's help-file reader, which is not supported",
    "system": "is not supported: a rule program cannot start other programs",
}

UNSUPPORTED = {name: f"{name} {reason}" for names, reason in _REASONS.items() for name in names.split()}
