"""The names of the object system and of generic functions, whose code is imported only if one is used.

A program's own function may have any of these names.
"""

from types import ModuleType

OBJECT_CONSTRUCTS = ("defclass", "definstances", "defmessage-handler", "defgeneric", "defmethod")
_FUNCTIONS = """
    send preview-send put get dynamic-get dynamic-put init-slots make-instance initialize-instance
    modify-instance duplicate-instance message-modify-instance message-duplicate-instance active-make-instance
    active-initialize-instance active-modify-instance active-duplicate-instance active-message-modify-instance
    active-message-duplicate-instance unmake-instance delete-instance instances ppinstance instance-name
    instance-address instance-existp instancep instance-addressp save-instances load-instances
    restore-instances any-instancep find-instance find-all-instances do-for-instance do-for-all-instances
    delayed-do-for-all-instances object-pattern-match-delay class class-existp class-slots class-superclasses
    class-subclasses class-reactivep class-abstractp superclassp subclassp describe-class browse-classes
    list-defclasses get-defclass-list ppdefclass undefclass defclass-module set-class-defaults-mode
    get-class-defaults-mode definstances-module get-definstances-list list-definstances ppdefinstances
    undefinstances call-next-handler next-handlerp override-next-handler message-handler-existp
    ppdefmessage-handler list-defmessage-handlers undefmessage-handler get-defmessage-handler-list slot-existp
    slot-insert$ slot-replace$ slot-delete$ slot-direct-insert$ slot-direct-replace$ slot-direct-delete$
    slot-default-value slot-direct-accessp slot-publicp slot-initablep slot-writablep slot-cardinality
    slot-range slot-allowed-classes slot-allowed-values slot-types slot-sources slot-facets call-next-method
    next-methodp override-next-method call-specific-method list-defgenerics list-defmethods ppdefgeneric
    ppdefmethod undefgeneric undefmethod preview-generic defgeneric-module get-method-restrictions
    get-defmethod-list get-defgeneric-list
"""
OBJECT_FUNCTIONS = frozenset(_FUNCTIONS.split())


def object_language() -> ModuleType:
    from ..objects import language

    return language
