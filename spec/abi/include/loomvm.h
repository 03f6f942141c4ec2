/* The provider ABI of loomvm, for C. It has the layouts of the loomvm-abi crate.
 *
 * A plugin is a shared library that defines loomvm_provider_init. Its tables must stay valid and
 * unchanged for good. Its functions may be called from several threads at once, and must not unwind. */
#ifndef LOOMVM_H
#define LOOMVM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LOOM_ABI_MAJOR 1
#define LOOM_ABI_MINOR 1

/* UTF-8 text with no terminator. */
typedef struct LoomStr {
    const char *data;
    size_t length;
} LoomStr;

/* The initializer of a LoomStr, from a string literal. */
#define LOOM_STR(literal) {literal, sizeof(literal) - 1}

/* Anything but LOOM_OK says that a failure was recorded through LoomCall.fail. */
typedef uint64_t LoomStatus;
enum { LOOM_OK = 0, LOOM_FAILED = 1 };
enum { LOOM_FAILURE_ERROR = 0, LOOM_FAILURE_PANIC = 1 };

/* The running call. It is valid until the function that received it returns. */
typedef struct LoomCall {
    /* Records a failure, copying the message. The first failure wins. */
    void (*fail)(struct LoomCall *call, uint32_t kind, LoomStr message);
} LoomCall;

/* The header that every payload starts with. A new object has a count of one. */
typedef struct LoomObject {
    size_t count; /* atomic: use loom_retain and loom_release */
    const struct LoomType *descriptor;
} LoomObject;

typedef struct LoomType {
    /* Runs once, on the thread that drops the last reference. It frees the object, even if it fails. */
    LoomStatus (*finalize)(LoomCall *call, LoomObject *object);
    bool is_leaf; /* the finalizer releases no other object, which makes it cheaper to call */
    LoomStr name;
    LoomStr doc;
} LoomType;

/* A Loom buffer. Only the VM makes these. The null buffer is one whose data is NULL. */
typedef struct LoomBuffer {
    LoomObject object;
    uint8_t *data;
    size_t readable; /* the length */
    size_t writable; /* the length if it may be written, else zero */
    bool is_writable;
} LoomBuffer;

enum {
    LOOM_I1 = 1,
    LOOM_I8 = 2,
    LOOM_I16 = 3,
    LOOM_I32 = 4,
    LOOM_I64 = 5,
    LOOM_INDEX = 6,
    LOOM_OFFSET = 7,
    LOOM_F32 = 8,
    LOOM_F64 = 9,
    LOOM_F16 = 10,
    LOOM_BF16 = 11,
    LOOM_F8E5M2 = 12,
    LOOM_F8E4M3 = 13,
    LOOM_BUFFER = 14,
    LOOM_REF = 15,
    LOOM_PTR = 16,
    LOOM_TERM = 17
};

/* One parameter or result. */
typedef struct LoomField {
    uint32_t kind;
    LoomStr type_namespace; /* of a handle's type, which may be another provider's */
    LoomStr type_name;
    LoomStr name; /* optional */
} LoomField;

enum { LOOM_FLAG_PURE = 1, LOOM_FLAG_MAY_YIELD = 2, LOOM_FLAG_DIRTY_CPU = 4, LOOM_FLAG_DIRTY_IO = 8 };

/* What a direct entry returns. */
typedef struct LoomReply {
    uint64_t value; /* the first result, as its slot would hold it */
    LoomStatus status;
} LoomReply;

typedef struct LoomFunction {
    LoomStr name;
    LoomStr doc;
    const LoomField *params;
    size_t param_count;
    const LoomField *results;
    size_t result_count;
    uint32_t flags;
    /* Required. A slot holds a scalar in its low bits, or the address of an object or a LoomBuffer; a
     * null handle is zero. ref arguments belong to the function even if it fails. ptr and buffer
     * arguments are lent, and a buffer must not be kept past the call. Each handle or buffer result
     * carries one reference. Results start as zero, and if the call fails the VM releases those that
     * were already written. */
    LoomStatus (*uniform)(LoomCall *call, const uint64_t *args, uint64_t *results);
    /* Optional, for compiled code: a LoomReply (*)(LoomCall *, A0, A1, ..., uint64_t *rest) whose
     * arguments have their C types. rest exists only with two or more results, and receives those after
     * the first. A direct entry that fails publishes nothing. */
    void (*direct)(void);
} LoomFunction;

/* A dynamic value, whose bits are the VM's business. Zero is no term. One of a call's environment is valid
 * until the call returns, and any other until its environment or owned copy is freed. A term that is
 * returned, or becomes part of another, must be of that environment. */
typedef uint64_t LoomTerm;
/* Where terms are made. One thread uses it at a time. */
typedef struct LoomEnv LoomEnv;
/* A copy of a term that belongs to no environment. Any thread may read or free it. */
typedef struct LoomOwned LoomOwned;

enum {
    LOOM_TERM_INTEGER = 1,    /* integer */
    LOOM_TERM_BIGNUM = 2,     /* length words at data, the least significant first; integer is -1 or 1 */
    LOOM_TERM_FLOAT = 3,      /* real */
    LOOM_TERM_ATOM = 4,       /* length bytes of UTF-8 at data */
    LOOM_TERM_LIST = 5,       /* length terms at data: elements, then the tail. inspect gives two, or none for [] */
    LOOM_TERM_TUPLE = 6,      /* length terms at data */
    LOOM_TERM_MAP = 7,        /* length entries; for make, data has a key and a value for each */
    LOOM_TERM_BITS = 8,       /* length bits at data; inspect gives NULL unless they are whole bytes in memory */
    LOOM_TERM_OBJECT = 9,     /* the LoomObject at data; make adds a reference */
    LOOM_TERM_REFERENCE = 10, /* make gives a new one */
    /* These cannot be made. */
    LOOM_TERM_RECORD = 11,    /* length fields at data */
    LOOM_TERM_FUNCTION = 12,  /* of length arguments */
    LOOM_TERM_PID = 13,
    LOOM_TERM_ARRAY = 14      /* length terms at data */
};

/* The outermost layer of a term. What it points at lasts as long as the term. */
typedef struct LoomTermView {
    uint32_t kind;
    int64_t integer;
    double real;
    const void *data;
    size_t length;
} LoomTermView;

/* Receives text, which lasts only for this call. */
typedef void (*LoomWriter)(void *context, LoomStr text);

/* A service that fails gives zero and leaves the failure in its environment; an export must then return
 * LOOM_FAILED. One that makes no term also takes a NULL environment. */
typedef struct LoomTerms {
    size_t size;
    /* The environment of an export's arguments and results. */
    LoomEnv *(*env)(LoomCall *call);
    /* An environment apart from any call. */
    LoomEnv *(*new_env)(void);
    void (*free_env)(LoomEnv *env);
    void (*inspect)(LoomTerm term, LoomTermView *view);
    /* Copies what the view points at. An impossible term is badarg. */
    LoomTerm (*make)(LoomEnv *env, const LoomTermView *view);
    /* Copies the bits of a bitstring, and pads the last byte with zeros. */
    void (*read_bits)(LoomTerm bits, uint8_t *bytes);
    /* The name of a record at index zero, and after that those of its fields. */
    LoomStr (*record_name)(LoomTerm record, size_t index);
    /* Zero if the key is not there, which is no failure. */
    LoomTerm (*map_find)(LoomEnv *env, LoomTerm map, LoomTerm key);
    /* Writes each key and its value, in key order. */
    bool (*map_entries)(LoomEnv *env, LoomTerm map, LoomTerm *entries);
    /* -1, 0 or 1 by term order, or if is_exact by the order of map keys. */
    int32_t (*compare)(LoomEnv *env, LoomTerm left, LoomTerm right, bool is_exact);
    /* Copies a term into env from elsewhere. One that reaches an array is badarg. */
    LoomTerm (*copy)(LoomEnv *env, LoomTerm term);
    /* Copies a term out of its environment. */
    LoomOwned *(*own)(LoomEnv *env, LoomTerm term);
    /* The term of a copy, to read. With an environment, a copy of it there. */
    LoomTerm (*owned_term)(LoomEnv *env, const LoomOwned *owned);
    void (*free_owned)(LoomOwned *owned);
    /* A literal in Erlang's syntax. Text that is none is badarg, and write is told why. */
    LoomTerm (*parse)(LoomEnv *env, LoomStr text, LoomWriter write, void *context);
    void (*print)(LoomEnv *env, LoomTerm term, LoomWriter write, void *context);
    /* Leaves an exception in env. Its class is the atom error, exit or throw. */
    void (*raise)(LoomEnv *env, LoomTerm class_atom, LoomTerm reason);
    /* Whether env has a failure. If so and write is not NULL, it is told what. */
    bool (*has_failed)(LoomEnv *env, LoomWriter write, void *context);
} LoomTerms;

/* Processes, since 1.1. */

/* The call has not ended. Only a function with LOOM_FLAG_MAY_YIELD may give this. */
#define LOOM_PENDING ((LoomStatus)2)

/* The rest of such a call. Its arguments stay valid until it is freed. Any thread may poll or free it, one at a time. */
typedef struct LoomTask {
    void *state;
    /* Ends the call as its entry would, or gives LOOM_PENDING. It is then polled again after wake(pid), and may be at other times. */
    LoomStatus (*poll)(void *state, LoomCall *call, LoomTerm pid, uint64_t *results);
    /* Called once: after the call has ended, or in place of that if its process does. */
    void (*free)(void *state, LoomCall *call);
} LoomTask;

typedef struct LoomHold LoomHold;

/* Those with no call may be used on any thread, at any time. A pid belongs to no environment. */
typedef struct LoomProcesses {
    size_t size;
    /* The pid of an export's caller. */
    LoomTerm (*current)(LoomCall *call);
    /* The pid that has this name in the run of neighbour, or 0. */
    LoomTerm (*whereis)(LoomTerm neighbour, LoomTerm name);
    bool (*is_alive)(LoomTerm pid);
    /* Sends a copy. False if the process has ended, or the term reaches an array. */
    bool (*send)(LoomTerm pid, LoomTerm message);
    /* Until it is released, the run of pid is not taken to be deadlocked. NULL if that has ended. */
    LoomHold *(*hold)(LoomTerm pid);
    void (*release)(LoomHold *hold);
    /* Has ended called once when the process ends. Gives a number for unwatch, or 0 if it has ended. */
    uint64_t (*watch)(LoomTerm pid, void (*ended)(void *context), void *context);
    /* False if it is too late: the callback has been called, or will be. */
    bool (*unwatch)(LoomTerm pid, uint64_t watch);
    /* Leaves the rest of an export's call, which must then give LOOM_PENDING. The struct is copied. */
    void (*suspend)(LoomCall *call, const LoomTask *task);
    void (*wake)(LoomTerm pid);
    /* Whether this thread runs a dirty call whose process has ended or given it up. */
    bool (*is_abandoned)(void);
} LoomProcesses;

struct LoomProvider;

/* The VM's services. They live as long as the OS process. */
typedef struct LoomHost {
    size_t size;
    /* Finalizes an object whose last reference is gone. */
    LoomStatus (*finalize)(LoomCall *call, LoomObject *object);
    /* These three may be called only with the call of an export. */
    /* A zeroed, writable buffer; or NULL, with the failure recorded. */
    LoomBuffer *(*new_buffer)(LoomCall *call, size_t length);
    /* What the provider's load left in *state. */
    void *(*provider_state)(LoomCall *call, const struct LoomProvider *provider);
    /* The place of the provider's state in the calling process. It starts as NULL. */
    void **(*process_state)(LoomCall *call, const struct LoomProvider *provider);
    /* Since 1.1. */
    const LoomTerms *terms;
    const LoomProcesses *processes;
} LoomHost;

typedef struct LoomProvider {
    uint32_t abi_major;
    uint32_t abi_minor;
    /* The sizes of this struct, LoomType, LoomFunction and LoomField, so that each can grow. */
    uint32_t size;
    uint32_t type_size;
    uint32_t function_size;
    uint32_t field_size;
    LoomStr name_space;
    LoomStr doc;
    const LoomType *types;
    size_t type_count;
    const LoomFunction *functions;
    size_t function_count;
    /* Optional. Runs when an engine registers the provider. */
    LoomStatus (*load)(LoomCall *call, const LoomHost *host, void **state);
    /* Optional. Runs once for each successful load, when that engine and its programs are gone. */
    void (*unload)(void *state);
    /* Optional. Frees the state that the provider left in a process. */
    void (*end_process)(void *state);
} LoomProvider;

/* The initializers of a LoomProvider's first six fields. */
#define LOOM_PROVIDER_HEADER                                                                  \
    .abi_major = LOOM_ABI_MAJOR, .abi_minor = LOOM_ABI_MINOR, .size = sizeof(LoomProvider), \
    .type_size = sizeof(LoomType), .function_size = sizeof(LoomFunction), .field_size = sizeof(LoomField)

__attribute__((visibility("default"))) const LoomProvider *loomvm_provider_init(void);

static inline void loom_retain(LoomObject *object) {
    __atomic_fetch_add(&object->count, 1, __ATOMIC_RELAXED);
}

/* Gives up one reference to an object, which may be NULL. It fails if the finalizer does. */
static inline LoomStatus loom_release(const LoomHost *host, LoomCall *call, LoomObject *object) {
    bool was_last = object && (__atomic_load_n(&object->count, __ATOMIC_ACQUIRE) == 1 ||
                               __atomic_fetch_sub(&object->count, 1, __ATOMIC_ACQ_REL) == 1);
    return was_last ? host->finalize(call, object) : (LoomStatus)LOOM_OK;
}

/* Records an error, and gives the status to return. */
static inline LoomStatus loom_fail(LoomCall *call, const char *message) {
    LoomStr text = {message, __builtin_strlen(message)};
    call->fail(call, LOOM_FAILURE_ERROR, text);
    return LOOM_FAILED;
}

#ifdef __cplusplus
}
#endif

#endif
