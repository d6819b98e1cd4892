"""The parts of CLIPS that are left out, so that a message can name them."""

_COOL = """
    defclass definstances defmessage-handler object make-instance active-make-instance initialize-instance
    modify-instance duplicate-instance message-modify-instance message-duplicate-instance unmake-instance
    delete-instance send instances instance-name instance-address instance-existp class class-existp
    class-slots class-superclasses class-subclasses superclassp subclassp slot-existp describe-class
    browse-classes list-defclasses get-defclass-list ppdefclass undefclass ppinstance init-slots dynamic-get
    dynamic-put call-next-handler next-handlerp override-next-handler any-instancep find-instance
    find-all-instances do-for-instance do-for-all-instances delayed-do-for-all-instances save-instances
    load-instances restore-instances object-pattern-match-delay slot-insert$ slot-replace$ slot-delete$
"""
_GENERIC = """
    defgeneric defmethod call-next-method next-methodp override-next-method call-specific-method
    list-defgenerics list-defmethods ppdefgeneric ppdefmethod undefgeneric undefmethod preview-generic
"""

UNSUPPORTED = {
    **{
        name: f"{name} belongs to COOL, CLIPS's object system, which is not supported"
        for name in _COOL.split()
    },
    **{
        name: f"{name} belongs to CLIPS's generic functions, which are not supported"
        for name in _GENERIC.split()
    },
    **{name: f"{name} is not supported: there are no binary images" for name in ("bload", "bsave")},
    "system": "system is not supported: a rule program cannot start other programs",
}
