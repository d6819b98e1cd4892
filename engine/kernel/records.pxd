# What C does better than Python: pooled records with no reference counts, arrays, and 64-bit arithmetic.
# records.py has the same names in plain Python, and says what each is for.

from cpython.dict cimport PyDict_SetItem as set_item, PyDict_Update as set_items
from cpython.list cimport PyList_Append, PyList_SET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF, Py_XDECREF, Py_XINCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_Compare
from libc.math cimport copysign, trunc as whole_part
from libc.stdint cimport INT64_MIN, int64_t, uint64_t
from libc.string cimport memset

ctypedef Py_ssize_t Index
ctypedef int64_t Code
ctypedef Code* Codes
ctypedef unsigned int Hash
ctypedef void* Borrowed
ctypedef Borrowed* Borrowings
ctypedef unsigned char* Marks

cdef extern from *:
    """
    #include <stddef.h>
    #include <stdint.h>
    #ifdef __SANITIZE_ADDRESS__
      #include <sanitizer/asan_interface.h>
    #else
      #define ASAN_POISON_MEMORY_REGION(start, size)
      #define ASAN_UNPOISON_MEMORY_REGION(start, size)
    #endif

    /* One call maps a block's pages, where touching them would trap once for each. */
    #ifdef __linux__
      #include <sys/mman.h>
    #endif
    #ifdef MADV_POPULATE_WRITE
      #define MAP_NOW(start, size) madvise((void *) ((uintptr_t) (start) & ~4095), size, MADV_POPULATE_WRITE)
    #else
      #define MAP_NOW(start, size)
    #endif

    #ifdef __GNUC__
      #define PREFETCH(start, offset) __builtin_prefetch((char *) (start) + (offset), 1)
    #else
      #define PREFETCH(start, offset)
    #endif

    /* An entry has only the fields before `parent`. Fields share room where no record needs both. */
    typedef struct Links {
        struct Links *next, *prev;
        unsigned int hash;
        int node;
        int64_t *codes;
        void *fact;
        struct Links *child, *older;
        union { struct Links *blocked, *supported; };
        void *cuts;
        struct Links *parent, *newer, *entry, *entry_prev, *entry_next;
        union { struct Links *blocker, *queue_child; };
        union { struct Links *blocked_prev, *queue_prev; };
        union { struct Links *blocked_next, *queue_next; };
        int64_t age;
        int level, lot;
    } Links;

    #if PY_VERSION_HEX >= 0x030C0000
      #define IS_ONE_DIGIT(value) PyUnstable_Long_IsCompact((PyLongObject *) (value))
      #define ONE_DIGIT(value) PyUnstable_Long_CompactValue((PyLongObject *) (value))
    #else
      #define IS_ONE_DIGIT(value) ((size_t) (Py_SIZE(value) + 1) <= 2)
      #define ONE_DIGIT(value) (Py_SIZE(value) * (Py_ssize_t) ((PyLongObject *) (value))->ob_digit[0])
    #endif
    #define SET_FLOAT(object, value) (((PyFloatObject *) (object))->ob_fval = (value))
    #define IS_COLLECTED(value) (PyType_IS_GC(Py_TYPE(value)) && PyObject_GC_IsTracked(value))
    #define TUPLE_ITEMS(values) ((void **) ((PyTupleObject *) (values))->ob_item)
    #define LIST_ITEMS(values) ((void **) ((PyListObject *) (values))->ob_item)
    #define LIST_ROOM(values) (((PyListObject *) (values))->allocated)
    #define KNOWN_HASH(text) (((PyASCIIObject *) (text))->hash)
    #define VECTORCALL(f, values, count, names) PyObject_Vectorcall(f, (PyObject **) (values), count, names)
    #define RAISE_PENDING() (-1)
    #define ALLOCATE(kind) (((PyTypeObject *) (kind))->tp_alloc((PyTypeObject *) (kind), 0))
    """
    ctypedef struct Links:
        Links* next
        Links* prev
        Links* child
        Links* older
        Links* blocked
        Links* supported
        Borrowed fact
        Codes codes
        Hash hash
        int node
        Borrowed cuts
        Links* parent
        Links* newer
        Links* entry
        Links* entry_prev
        Links* entry_next
        Links* blocker
        Links* queue_child
        Links* blocked_prev
        Links* queue_prev
        Links* blocked_next
        Links* queue_next
        Code age
        int level
        int lot

    Links* NO_RECORD "NULL"
    Borrowed NOTHING "NULL"
    Borrowed EMPTY "NULL"
    const size_t ENTRY_SIZE "offsetof(Links, parent)"
    void ASAN_POISON_MEMORY_REGION(void* start, size_t size) noexcept
    void ASAN_UNPOISON_MEMORY_REGION(void* start, size_t size) noexcept
    void PREFETCH(void* start, size_t offset) noexcept
    void MAP_NOW(void* start, size_t size) noexcept
    bint IS_ONE_DIGIT(object value) noexcept
    Index small_value "ONE_DIGIT"(object value) noexcept
    void SET_FLOAT(object number, double value) noexcept
    double float_value "PyFloat_AS_DOUBLE"(object number) noexcept
    Index REFERENCES "Py_REFCNT"(Borrowed value) noexcept
    Index size_of "Py_SIZE"(Borrowed values) noexcept
    Borrowed item_at "PyTuple_GET_ITEM"(Borrowed values, Index position) noexcept
    Borrowed member_at "PyList_GET_ITEM"(Borrowed values, Index position) noexcept
    Borrowings items_of "TUPLE_ITEMS"(tuple values) noexcept
    Code KNOWN_HASH(object text) noexcept
    Borrowings LIST_ITEMS(Borrowed values) noexcept
    Index LIST_ROOM(Borrowed values) noexcept
    void Py_SET_SIZE(Borrowed values, Index size) noexcept
    int raise_pending "RAISE_PENDING"() except -1
    object VECTORCALL(object function, Borrowings arguments, size_t count, Borrowed keywords)
    object ALLOCATE(object kind)
    bint is_collected "IS_COLLECTED"(object value) noexcept
    void PyObject_GC_Track(PyObject* value) noexcept
    void PyObject_GC_UnTrack(PyObject* value) noexcept
    bint hold_finalisers "PyGC_Disable"() noexcept
    bint PyGC_Enable() noexcept

ctypedef Links* Record
ctypedef Record* Buckets

cdef enum:
    OTHER, INTEGER, REAL

cdef enum:
    ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, MOD, MIN, MAX, ABS

cdef enum:
    BELOW = 1
    LEVEL = 2
    ABOVE = 4
    UNORDERED = 8

cdef enum:
    VACANT, VACATED

cdef enum:
    UNLISTED = -1
    SPENT = -2
    TALLIED = -3

cdef enum:
    FIRST_BLOCK = 4096
    LARGEST_BLOCK = 65536

cdef struct Column:
    Column* next
    Index up, slot
    Index other  # in a node's `pairs`, the slot on the right; in its `columns`, the position in the key
    Code weight
    bint wanted

ctypedef Column* Columns

cdef extern from *:
    Columns NO_COLUMN "NULL"

cdef struct Memory:
    Buckets buckets
    Hash mask
    Hash count
    Hash searches
    bint is_listed

ctypedef Memory* MemoryTable
ctypedef Memory* OneMemory

cdef struct Blocks:
    Record spare_tokens
    Record spare_entries
    char* unused
    size_t room
    size_t block_size
    void** latest  # each block starts with the address of the one before

ctypedef Blocks* Pool


cdef inline void* allocated(void* start) except NULL:
    if not start:
        raise MemoryError
    return start

cdef inline void release(void* start) noexcept:
    PyMem_Free(start)

cdef inline Pool new_pool() except NULL:
    return <Pool>allocated(PyMem_Calloc(1, sizeof(Blocks)))

cdef inline void free_pool(Pool pool) noexcept:
    cdef void** block
    while pool and pool.latest:
        block, pool.latest = pool.latest, <void**>pool.latest[0]
        PyMem_Free(block)
    PyMem_Free(pool)

cdef inline Record carve(Pool pool, size_t size) except NULL:
    cdef void** block
    if pool.room < size:
        pool.block_size = min(max(2 * pool.block_size, <size_t>FIRST_BLOCK), <size_t>LARGEST_BLOCK)
        block = <void**>allocated(PyMem_Malloc(pool.block_size))
        if pool.block_size == LARGEST_BLOCK:
            MAP_NOW(block, pool.block_size)
        block[0], pool.latest = pool.latest, block
        pool.unused, pool.room = <char*>block + sizeof(Code), pool.block_size - sizeof(Code)
    pool.unused += size
    pool.room -= size
    return <Record>(pool.unused - size)

cdef inline Record take(Pool pool, Record* spare, size_t size) except NULL:
    cdef Record record = spare[0]
    if not record:
        return carve(pool, size)
    ASAN_UNPOISON_MEMORY_REGION(record, size)
    spare[0] = record.next
    PREFETCH(record.next, 0)  # spare records lie scattered
    PREFETCH(record.next, size // 2)
    PREFETCH(record.next, size - 1)
    return record

cdef inline void prefetch(Borrowed start, Index lines) noexcept:
    cdef Index line
    for line in range(lines):
        PREFETCH(start, 64 * line)

cdef inline void give_back(Record* spare, Record record, size_t size) noexcept:
    record.next = spare[0]
    spare[0] = record
    ASAN_POISON_MEMORY_REGION(record, size)

cdef inline Record new_token(Pool pool) except NULL:
    return take(pool, &pool.spare_tokens, sizeof(Links))

cdef inline Record new_entry(Pool pool) except NULL:
    return take(pool, &pool.spare_entries, ENTRY_SIZE)

cdef inline void free_token(Pool pool, Record token) noexcept:
    give_back(&pool.spare_tokens, token, sizeof(Links))

cdef inline void free_entry(Pool pool, Record entry) noexcept:
    give_back(&pool.spare_entries, entry, ENTRY_SIZE)

cdef inline Buckets new_buckets(Index count) except NULL:
    return <Buckets>allocated(PyMem_Calloc(count, sizeof(Record)))

cdef inline Borrowings new_borrowings(Index count) except NULL:
    return <Borrowings>allocated(PyMem_Calloc(count, sizeof(Borrowed)))

cdef inline Borrowings more_borrowings(Borrowings old, Index size, Index larger) except NULL:
    cdef Borrowings new = <Borrowings>allocated(PyMem_Realloc(old, larger * sizeof(Borrowed)))
    memset(new + size, 0, (larger - size) * sizeof(Borrowed))
    return new

cdef inline void hold(Borrowings stack, Index position, Borrowed value) noexcept:
    cdef PyObject* old = <PyObject*>stack[position]
    Py_XINCREF(<PyObject*>value)
    stack[position] = value
    Py_XDECREF(old)

cdef inline bint is_shared(Borrowed value) noexcept:
    return REFERENCES(value) > 1

cdef inline void keep_at(Borrowings empty, Index position, Borrowed value) noexcept:
    Py_XINCREF(<PyObject*>value)
    empty[position] = value

cdef inline int push(Borrowed values, Borrowed value) except -1:
    cdef Index size = size_of(values)
    if size >= LIST_ROOM(values):
        return PyList_Append(<object>values, <object>value)
    Py_INCREF(<object>value)
    PyList_SET_ITEM(<object>values, size, <object>value)
    Py_SET_SIZE(values, size + 1)
    return 0

cdef inline void replace_at(Borrowed values, Index position, Borrowed value) noexcept:
    hold(LIST_ITEMS(values), position, value)

cdef inline void take_out(Borrowed values, Index position) noexcept:
    cdef Index last = size_of(values) - 1
    cdef Borrowed taken = member_at(values, position), moved = member_at(values, last)
    PyList_SET_ITEM(<object>values, position, <object>moved)
    Py_SET_SIZE(values, last)
    Py_DECREF(<object>taken)

cdef inline Marks new_marks(Index count) except NULL:
    return <Marks>allocated(PyMem_Calloc(count, 1))

cdef inline MemoryTable new_memories(Index count) except NULL:
    return <MemoryTable>allocated(PyMem_Calloc(count, sizeof(Memory)))

cdef inline OneMemory memory_at(MemoryTable table, Index number) noexcept:
    return table + number

cdef inline Columns new_columns(Index count) except? NULL:
    cdef Columns columns = <Columns>allocated(PyMem_Calloc(count, sizeof(Column))) if count else NULL
    cdef Index position
    for position in range(1, count):
        columns[position - 1].next = columns + position
    return columns

cdef inline Codes new_codes(Index count) except NULL:
    return <Codes>allocated(PyMem_Malloc(count * sizeof(Code)))

cdef inline Codes more_codes(Codes codes, Index count) except NULL:
    return <Codes>allocated(PyMem_Realloc(codes, count * sizeof(Code)))

cdef inline tuple new_tuple(Index size):
    return PyTuple_New(size)

cdef inline void put(tuple unfinished, Index position, object value) noexcept:
    Py_INCREF(value)
    PyTuple_SET_ITEM(unfinished, position, value)

cdef inline tuple finished(tuple unfinished):
    return unfinished

cdef inline void set_collected(object value, bint collected) noexcept:
    if collected and not is_collected(value):
        PyObject_GC_Track(<PyObject*>value)
    elif not collected:
        PyObject_GC_UnTrack(<PyObject*>value)

cdef inline void allow_finalisers(bint were_allowed) noexcept:
    if were_allowed:
        PyGC_Enable()

cdef inline Code weight_of(Index position) noexcept:
    cdef uint64_t weight = 1
    cdef Index _
    for _ in range(position):
        weight *= 0x9E3779B1U
    return <Code>weight

cdef inline Code weighed(Code total, Code code, Code weight) noexcept:
    return plus(total, times(code >> 1, weight))

cdef inline Hash folded(Code total) noexcept:
    # Neighbouring integers get neighbouring buckets, which large tables read much faster.
    return <Hash>total + <Hash>((<uint64_t>total >> 8) * 0x9E3779B97F4A7C15ULL >> 32)

cdef inline Code mix(Code total, Code code) noexcept:
    return plus(times(total, 0x9E3779B1U), code >> 1)

cdef inline Hash scramble(Hash hash) noexcept:
    hash = (hash ^ hash >> 16) * 0x85EBCA6BU
    return hash ^ hash >> 13

cdef inline bint is_small(object value) noexcept:
    return type(value) is int and IS_ONE_DIGIT(value)

cdef inline Code hash_of(object value) except -1:
    return KNOWN_HASH(value) if type(value) is str and KNOWN_HASH(value) != -1 else hash(value)

cdef inline Index number_at(Borrowed numbers, Index position) noexcept:
    cdef Borrowed number = member_at(numbers, position)
    return small_value(<object>number)

cdef inline bint fits(object integer) except -1:
    cdef int overflow
    PyLong_AsLongLongAndOverflow(integer, &overflow)
    return not overflow

cdef inline object float_as(object kind, double value):
    number = ALLOCATE(kind)
    SET_FLOAT(number, value)
    return number

cdef inline bint same_text(object a, object b) except -1:
    return PyUnicode_Compare(a, b) == 0

cdef inline Code plus(Code a, Code b) noexcept:
    return <Code>(<uint64_t>a + <uint64_t>b)

cdef inline Code minus(Code a, Code b) noexcept:
    return <Code>(<uint64_t>a - <uint64_t>b)

cdef inline Code times(Code a, Code b) noexcept:
    return <Code>(<uint64_t>a * <uint64_t>b)

cdef inline Code quotient(Code a, Code b) noexcept:
    return a // b  # C's division, since the kernel is built with cdivision

cdef inline Code truncated(double value) noexcept:
    return <Code>value if -9223372036854775808.0 <= value < 9223372036854775808.0 else INT64_MIN
