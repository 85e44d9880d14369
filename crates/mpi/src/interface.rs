//! The functions and constants of MPI that have a model. A front end turns each call into a
//! [`quod_code::Instruction::External`] with the function's name and the arguments of its C form.

use quod_code::Kind;
use quod_term::FloatSort;

/// What a parameter holds. Handles are integers of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sort {
    Integer,
    Logical,
    /// An integer as wide as a pointer.
    Address,
    Comm,
    Group,
    Datatype,
    Op,
    Request,
    Info,
    /// [`STATUS_SIZE`] integers: the source, the tag, the error and the size of the message.
    Status,
    /// Characters, which Fortran pads with blanks.
    Text,
    /// Memory of any type, or a procedure.
    Buffer,
}

/// A parameter of a function.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its name in the standard, which Fortran's keywords use.
    pub name: &'static str,
    /// What it holds.
    pub sort: Sort,
    /// Whether it is passed as a pointer: a result, an array, a status or a buffer.
    pub is_reference: bool,
}

/// A function of MPI.
#[derive(Clone, Debug)]
pub struct Function {
    /// As C spells it.
    pub name: String,
    /// Without Fortran's `ierror`, and without the `argc` and `argv` of C.
    pub parameters: Vec<Parameter>,
    /// Whether it gives a double, and not a code of success.
    pub gives_time: bool,
}

/// The integers in a status.
pub const STATUS_SIZE: u64 = 4;
/// The pointers that stand for no memory, each with its offset in object 0.
pub const SPECIAL_POINTERS: [(&str, u128); 4] = [
    ("MPI_BOTTOM", 0),
    ("MPI_STATUS_IGNORE", IGNORED),
    ("MPI_STATUSES_IGNORE", IGNORED),
    ("MPI_IN_PLACE", IN_PLACE),
];
pub(crate) const IGNORED: u128 = 1;
pub(crate) const IN_PLACE: u128 = 2;

const SEND: &str = "buf count datatype dest tag comm";
const RECEIVE: &str = "buf count datatype source tag comm";

/// Each has a twin that starts with `I` and takes a request as well.
const COLLECTIVES: [(&str, &str); 16] = [
    ("Barrier", "comm"),
    ("Bcast", "buffer count datatype root comm"),
    ("Gather", "sendbuf sendcount sendtype recvbuf recvcount recvtype root comm"),
    ("Gatherv", "sendbuf sendcount sendtype recvbuf *recvcounts *displs recvtype root comm"),
    ("Scatter", "sendbuf sendcount sendtype recvbuf recvcount recvtype root comm"),
    ("Scatterv", "sendbuf *sendcounts *displs sendtype recvbuf recvcount recvtype root comm"),
    ("Allgather", "sendbuf sendcount sendtype recvbuf recvcount recvtype comm"),
    ("Allgatherv", "sendbuf sendcount sendtype recvbuf *recvcounts *displs recvtype comm"),
    ("Alltoall", "sendbuf sendcount sendtype recvbuf recvcount recvtype comm"),
    (
        "Alltoallv",
        "sendbuf *sendcounts *sdispls sendtype recvbuf *recvcounts *rdispls recvtype comm",
    ),
    ("Reduce", "sendbuf recvbuf count datatype op root comm"),
    ("Allreduce", "sendbuf recvbuf count datatype op comm"),
    ("Scan", "sendbuf recvbuf count datatype op comm"),
    ("Exscan", "sendbuf recvbuf count datatype op comm"),
    ("Reduce_scatter", "sendbuf recvbuf *recvcounts datatype op comm"),
    ("Reduce_scatter_block", "sendbuf recvbuf recvcount datatype op comm"),
];

/// A star marks a reference, and `&` one to addresses.
const OTHERS: &str = "
Init
Init_thread required *provided
Initialized *flag
Finalize
Finalized *flag
Abort comm errorcode
Wtime
Wtick
Get_processor_name name *resultlen
Get_version *version *subversion
Get_address location &address
Buffer_attach buffer size
Buffer_detach buffer_addr *size
Recv buf count datatype source tag comm status
Sendrecv sendbuf sendcount sendtype dest sendtag recvbuf recvcount recvtype source recvtag comm status
Sendrecv_replace buf count datatype dest sendtag source recvtag comm status
Probe source tag comm status
Iprobe source tag comm *flag status
Get_count status datatype *count
Get_elements status datatype *count
Start *request
Startall count *array_of_requests
Request_free *request
Wait *request status
Waitall count *array_of_requests array_of_statuses
Waitany count *array_of_requests *index status
Waitsome incount *array_of_requests *outcount *array_of_indices array_of_statuses
Test *request *flag status
Testall count *array_of_requests *flag array_of_statuses
Testany count *array_of_requests *index *flag status
Testsome incount *array_of_requests *outcount *array_of_indices array_of_statuses
Op_create user_fn commute *op
Op_free *op
Comm_rank comm *rank
Comm_size comm *size
Comm_compare comm1 comm2 *result
Comm_group comm *group
Comm_dup comm *newcomm
Comm_create comm group *newcomm
Comm_split comm color key *newcomm
Comm_free *comm
Group_size group *size
Group_rank group *rank
Group_compare group1 group2 *result
Group_translate_ranks group1 n *ranks1 group2 *ranks2
Group_incl group n *ranks *newgroup
Group_excl group n *ranks *newgroup
Group_range_incl group n *ranges *newgroup
Group_range_excl group n *ranges *newgroup
Group_union group1 group2 *newgroup
Group_intersection group1 group2 *newgroup
Group_difference group1 group2 *newgroup
Group_free *group
Dims_create nnodes ndims *dims
Cart_create comm_old ndims *dims *periods reorder *comm_cart
Cart_coords comm rank maxdims *coords
Cart_get comm maxdims *dims *periods *coords
Cart_rank comm *coords *rank
Cart_shift comm direction disp *rank_source *rank_dest
Cart_sub comm *remain_dims *newcomm
Type_contiguous count oldtype *newtype
Type_vector count blocklength stride oldtype *newtype
Type_create_hvector count blocklength @stride oldtype *newtype
Type_indexed count *array_of_blocklengths *array_of_displacements oldtype *newtype
Type_create_hindexed count *array_of_blocklengths &array_of_displacements oldtype *newtype
Type_create_indexed_block count blocklength *array_of_displacements oldtype *newtype
Type_create_struct count *array_of_blocklengths &array_of_displacements *array_of_types *newtype
Type_create_subarray ndims *array_of_sizes *array_of_subsizes *array_of_starts order oldtype *newtype
Type_create_resized oldtype @lb @extent *newtype
Type_dup oldtype *newtype
Type_commit *datatype
Type_free *datatype
Type_size datatype *size
Type_get_extent datatype &lb &extent
";

fn parameter(word: &'static str) -> Parameter {
    let name = word.trim_start_matches(['*', '&', '@']);
    let sort = match name {
        _ if word.starts_with(['&', '@']) => Sort::Address,
        "flag" | "commute" | "periods" | "reorder" | "remain_dims" => Sort::Logical,
        "location" | "user_fn" => Sort::Buffer,
        "name" => Sort::Text,
        "op" => Sort::Op,
        _ => [
            ("buf", Sort::Buffer),
            ("comm", Sort::Comm),
            ("group", Sort::Group),
            ("type", Sort::Datatype),
            ("request", Sort::Request),
            ("status", Sort::Status),
        ]
        .into_iter()
        .find(|known| name.contains(known.0))
        .map_or(Sort::Integer, |known| known.1),
    };
    let is_reference =
        word.starts_with(['*', '&']) || matches!(sort, Sort::Buffer | Sort::Status | Sort::Text);
    Parameter { name, sort, is_reference }
}

/// All functions.
pub fn functions() -> &'static [Function] {
    static ALL: std::sync::LazyLock<Vec<Function>> = std::sync::LazyLock::new(|| {
        let function = |name: &str, words: &'static str, has_request: bool| Function {
            name: format!("MPI_{name}"),
            parameters: words
                .split_whitespace()
                .chain(has_request.then_some("*request"))
                .map(parameter)
                .collect(),
            gives_time: name.starts_with("Wti"),
        };
        let others = OTHERS.trim().lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        let mut all: Vec<Function> =
            others.map(|(name, words)| function(name, words, false)).collect();
        let sends = ["Send", "Bsend", "Ssend", "Rsend"].map(|name| (name, SEND));
        for (name, words) in sends.into_iter().chain(COLLECTIVES) {
            all.push(function(name, words, false));
            all.push(function(&format!("I{}", name.to_lowercase()), words, true));
        }
        all.push(function("Irecv", RECEIVE, true));
        let persistent = sends.into_iter().chain([("Recv", RECEIVE)]);
        all.extend(persistent.map(|(name, words)| function(&format!("{name}_init"), words, true)));
        all
    });
    &ALL
}

/// The function of this name, in any case.
pub fn function(name: &str) -> Option<&'static Function> {
    functions().iter().find(|function| function.name.eq_ignore_ascii_case(name))
}

impl Sort {
    /// The name of the type of handles, after `MPI_`.
    pub fn handle(self) -> Option<&'static str> {
        Some(match self {
            Self::Comm => "Comm",
            Self::Group => "Group",
            Self::Datatype => "Datatype",
            Self::Op => "Op",
            Self::Request => "Request",
            Self::Info => "Info",
            _ => return None,
        })
    }

    /// The null handle. The others follow it, so no two sorts share one, and zero is none.
    pub(crate) const fn null(self) -> i32 {
        (self as i32) << 24
    }
}

pub(crate) const ANY_SOURCE: i32 = -2;
pub(crate) const PROC_NULL: i32 = -3;
pub(crate) const ANY_TAG: i32 = -1;
pub(crate) const UNDEFINED: i32 = -32766;
pub(crate) const ORDER_C: i32 = 56;
/// In the order of their handles.
pub(crate) const OPERATIONS: [&str; 12] =
    ["MAX", "MIN", "SUM", "PROD", "LAND", "BAND", "LOR", "BOR", "LXOR", "BXOR", "MINLOC", "MAXLOC"];

/// What the values of a predefined datatype are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Basic {
    /// An integer of this many bytes, or of a pointer's for zero, and whether it is signed.
    Integer(u8, bool),
    Logical(u8),
    /// A float, or bytes without arithmetic here.
    Float(u8),
    Complex(u8),
    Same(&'static str),
    Pair(&'static str, &'static str),
}

/// In the order of their handles.
pub(crate) const DATATYPES: [(&str, Basic); 53] = {
    use Basic::*;
    [
        ("CHAR", Integer(1, true)),
        ("SIGNED_CHAR", Integer(1, true)),
        ("UNSIGNED_CHAR", Integer(1, false)),
        ("BYTE", Integer(1, false)),
        ("SHORT", Integer(2, true)),
        ("UNSIGNED_SHORT", Integer(2, false)),
        ("INT", Integer(4, true)),
        ("UNSIGNED", Integer(4, false)),
        ("LONG", Integer(0, true)),
        ("UNSIGNED_LONG", Integer(0, false)),
        ("LONG_LONG_INT", Integer(8, true)),
        ("LONG_LONG", Same("LONG_LONG_INT")),
        ("UNSIGNED_LONG_LONG", Integer(8, false)),
        ("INT8_T", Integer(1, true)),
        ("INT16_T", Integer(2, true)),
        ("INT32_T", Integer(4, true)),
        ("INT64_T", Integer(8, true)),
        ("UINT8_T", Integer(1, false)),
        ("UINT16_T", Integer(2, false)),
        ("UINT32_T", Integer(4, false)),
        ("UINT64_T", Integer(8, false)),
        ("AINT", Integer(0, true)),
        ("C_BOOL", Logical(1)),
        ("FLOAT", Float(4)),
        ("DOUBLE", Float(8)),
        ("LONG_DOUBLE", Float(16)),
        ("CHARACTER", Integer(1, false)),
        ("INTEGER", Integer(4, true)),
        ("INTEGER1", Integer(1, true)),
        ("INTEGER2", Integer(2, true)),
        ("INTEGER4", Same("INTEGER")),
        ("INTEGER8", Integer(8, true)),
        ("LOGICAL", Logical(4)),
        ("REAL", Float(4)),
        ("REAL4", Same("REAL")),
        ("DOUBLE_PRECISION", Float(8)),
        ("REAL8", Same("DOUBLE_PRECISION")),
        ("REAL16", Float(16)),
        ("COMPLEX", Complex(8)),
        ("COMPLEX8", Same("COMPLEX")),
        ("DOUBLE_COMPLEX", Complex(16)),
        ("COMPLEX16", Same("DOUBLE_COMPLEX")),
        ("C_FLOAT_COMPLEX", Complex(8)),
        ("C_DOUBLE_COMPLEX", Complex(16)),
        ("WCHAR", Integer(4, true)),
        ("2INT", Pair("INT", "INT")),
        ("SHORT_INT", Pair("SHORT", "INT")),
        ("LONG_INT", Pair("LONG", "INT")),
        ("FLOAT_INT", Pair("FLOAT", "INT")),
        ("DOUBLE_INT", Pair("DOUBLE", "INT")),
        ("2INTEGER", Pair("INTEGER", "INTEGER")),
        ("2REAL", Pair("REAL", "REAL")),
        ("2DOUBLE_PRECISION", Pair("DOUBLE_PRECISION", "DOUBLE_PRECISION")),
    ]
};

impl Basic {
    /// The size of a value, and its kind if reductions can compute with it.
    pub(crate) fn layout(self, pointer_size: u64) -> (u64, Option<Kind>) {
        match self {
            Self::Integer(0, signed) => Self::Integer(pointer_size as u8, signed).layout(0),
            Self::Integer(size, signed) => {
                (size.into(), Some(Kind::Int { bits: 8 * size, signed }))
            }
            Self::Logical(size) => Self::Integer(size, false).layout(0),
            Self::Float(4) => (4, Some(Kind::Float(FloatSort::SINGLE))),
            Self::Float(8) => (8, Some(Kind::Float(FloatSort::DOUBLE))),
            Self::Float(size) | Self::Complex(size) => (size.into(), None),
            Self::Same(_) | Self::Pair(..) => unreachable!("an element"),
        }
    }
}

/// The constants that both languages have: each name, what it is, and its value. Fortran's
/// `MPI_STATUS_SIZE`, `MPI_SOURCE`, `MPI_TAG`, `MPI_ERROR` and kinds are the front end's own.
pub fn constants() -> Vec<(String, Sort, i32)> {
    let integers = [
        ("SUCCESS", 0),
        ("ERR_OTHER", 15),
        ("ANY_SOURCE", ANY_SOURCE),
        ("ANY_TAG", ANY_TAG),
        ("PROC_NULL", PROC_NULL),
        ("UNDEFINED", UNDEFINED),
        ("IDENT", 0),
        ("CONGRUENT", 1),
        ("SIMILAR", 2),
        ("UNEQUAL", 3),
        ("THREAD_SINGLE", 0),
        ("THREAD_FUNNELED", 1),
        ("THREAD_SERIALIZED", 2),
        ("THREAD_MULTIPLE", 3),
        ("ORDER_C", ORDER_C),
        ("ORDER_FORTRAN", ORDER_C + 1),
        ("MAX_PROCESSOR_NAME", 128),
        ("MAX_ERROR_STRING", 512),
        ("BSEND_OVERHEAD", 96),
        ("VERSION", 3),
        ("SUBVERSION", 1),
    ];
    let mut all: Vec<_> =
        integers.map(|(name, value)| (format!("MPI_{name}"), Sort::Integer, value)).into();
    let handles: [(Sort, &[&str]); 6] = [
        (Sort::Comm, &["COMM_WORLD", "COMM_SELF"]),
        (Sort::Group, &["GROUP_EMPTY"]),
        (Sort::Datatype, &DATATYPES.map(|own| own.0)),
        (Sort::Op, &OPERATIONS),
        (Sort::Request, &[]),
        (Sort::Info, &[]),
    ];
    for (sort, names) in handles {
        let null = format!("{}_NULL", sort.handle().expect("a handle").to_uppercase());
        let names = [null.as_str()].into_iter().chain(names.iter().copied());
        all.extend(
            names.zip(sort.null()..).map(|(name, value)| (format!("MPI_{name}"), sort, value)),
        );
    }
    all
}
