cimport cython

from .elements cimport Element, Keepsake, Relation, set_values, traced_element, value_at, version_of
from .nodes cimport Terminal
from .records cimport *
from .trees cimport Field


@cython.final
cdef class Activation:
    cdef readonly Terminal terminal
    cdef readonly object salience, agenda
    cdef readonly Code age
    cdef readonly int lot
    cdef list cells


@cython.final
cdef class Journal:
    cdef readonly object turn_page
    cdef readonly Index page_size, size, firings
    cdef readonly bint leads
    cdef Code number
    cdef list objects, facts, parts, whole
    cdef Codes numbers
    cdef Borrowings latest
    cdef Index used, room

    cdef inline int _write(self, Code number) except -1
    cdef inline Code _keep(self, list things, Index part, object thing) except -1
    cdef int note_fact(self, Element element, bint asserted) except -1
    cdef int note_token(self, Index event, Record token, Terminal terminal, object salience) except -1
    cdef inline object _stand_in(self, Element element)
    cdef int _take_apart(self, Element element, Keepsake keepsake) except -1
    cdef inline int _add(self, list things, object thing) except -1
    cdef list _whole_facts(self)


cdef int CAME, WENT, FIRED, ASSERTED, RETRACTED, NOTED, COMPARED

cdef Activation activation_of(Record token, Terminal terminal, object salience, object agenda)
cdef copy_cells(Record token, Terminal terminal, list cells)
cdef Activation _activation(Terminal terminal, list cells, object salience, Code age, Code lot, object agenda)
cdef Element _put_together(Keepsake keepsake, list parts)
