//! The functions of Z3's C interface that quod calls. None takes or gives an enumeration other
//! than the three-valued truth, since their numbers change between versions.

use super::library;
use libloading::Library;
use quod_base::Stopped;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

/// The oldest version that quod is tested with.
const VERSION: (c_uint, c_uint) = (5, 5);

/// A pointer to any object of Z3's.
pub type Handle = *mut c_void;
pub type Text = *const c_char;
pub type Unary = unsafe extern "C" fn(Handle, Handle) -> Handle;
pub type Binary = unsafe extern "C" fn(Handle, Handle, Handle) -> Handle;
pub type Ternary = unsafe extern "C" fn(Handle, Handle, Handle, Handle) -> Handle;
pub type Variadic = unsafe extern "C" fn(Handle, c_uint, *const Handle) -> Handle;

macro_rules! functions {
    ($($($name:ident)+: $signature:ty;)*) => {
        /// Each field is the function of that name with `Z3_` in front.
        pub struct Api {
            $($(pub $name: $signature,)+)*
        }

        impl Api {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of Z3's headers, and the library is never closed.
                Ok(unsafe {
                    Self {$($(
                        $name: *library.get(concat!("Z3_", stringify!($name), "\0").as_bytes())?,
                    )+)*}
                })
            }
        }
    };
}

functions! {
    global_param_set: unsafe extern "C" fn(Text, Text);
    del_context: unsafe extern "C" fn(Handle);
    get_error_code: unsafe extern "C" fn(Handle) -> c_int;
    get_error_msg: unsafe extern "C" fn(Handle, c_int) -> Text;
    mk_context_rc mk_simple_solver mk_params mk_bool_sort mk_int_sort mk_real_sort mk_true mk_false:
        unsafe extern "C" fn(Handle) -> Handle;
    set_error_handler inc_ref dec_ref solver_inc_ref solver_dec_ref model_inc_ref model_dec_ref
    params_inc_ref params_dec_ref ast_vector_inc_ref ast_vector_dec_ref solver_push solver_interrupt:
        unsafe extern "C" fn(Handle, Handle);
    params_set_uint: unsafe extern "C" fn(Handle, Handle, Handle, c_uint);
    solver_assert solver_set_params: unsafe extern "C" fn(Handle, Handle, Handle);
    solver_pop: unsafe extern "C" fn(Handle, Handle, c_uint);
    solver_check_assumptions: unsafe extern "C" fn(Handle, Handle, c_uint, *const Handle) -> c_int;
    solver_get_reason_unknown get_numeral_string get_symbol_string:
        unsafe extern "C" fn(Handle, Handle) -> Text;
    model_eval: unsafe extern "C" fn(Handle, Handle, Handle, bool, *mut Handle) -> bool;
    get_bool_value: unsafe extern "C" fn(Handle, Handle) -> c_int;
    is_app is_algebraic_number is_numeral_ast: unsafe extern "C" fn(Handle, Handle) -> bool;
    get_numeral_int64: unsafe extern "C" fn(Handle, Handle, *mut i64) -> bool;
    ast_vector_size: unsafe extern "C" fn(Handle, Handle) -> c_uint;
    ast_vector_get get_app_arg: unsafe extern "C" fn(Handle, Handle, c_uint) -> Handle;
    mk_string_symbol: unsafe extern "C" fn(Handle, Text) -> Handle;
    mk_numeral: unsafe extern "C" fn(Handle, Text, Handle) -> Handle;
    mk_bv_sort: unsafe extern "C" fn(Handle, c_uint) -> Handle;
    mk_zero_ext mk_sign_ext mk_int2bv: unsafe extern "C" fn(Handle, c_uint, Handle) -> Handle;
    mk_extract: unsafe extern "C" fn(Handle, c_uint, c_uint, Handle) -> Handle;
    mk_bv2int: unsafe extern "C" fn(Handle, Handle, bool) -> Handle;
    mk_ite mk_store mk_fpa_add mk_fpa_sub mk_fpa_mul mk_fpa_div mk_fpa_to_fp_float mk_fpa_to_fp_real
    mk_fpa_to_fp_signed mk_fpa_to_fp_unsigned: Ternary;
    mk_fpa_sort: unsafe extern "C" fn(Handle, c_uint, c_uint) -> Handle;
    mk_fpa_rne mk_fpa_rna mk_fpa_rtp mk_fpa_rtn mk_fpa_rtz: unsafe extern "C" fn(Handle) -> Handle;
    mk_fpa_fma: unsafe extern "C" fn(Handle, Handle, Handle, Handle, Handle) -> Handle;
    mk_fpa_to_sbv mk_fpa_to_ubv: unsafe extern "C" fn(Handle, Handle, Handle, c_uint) -> Handle;
    mk_fpa_neg mk_fpa_abs mk_fpa_is_nan mk_fpa_is_infinite mk_fpa_is_zero mk_fpa_is_normal
    mk_fpa_is_subnormal mk_fpa_is_negative mk_fpa_is_positive mk_fpa_to_real mk_fpa_to_ieee_bv: Unary;
    mk_fpa_sqrt mk_fpa_rem mk_fpa_round_to_integral mk_fpa_eq mk_fpa_lt mk_fpa_leq mk_fpa_to_fp_bv:
        Binary;
    mk_and mk_or mk_add mk_mul: Variadic;
    solver_get_model solver_get_unsat_core get_app_decl get_decl_name mk_not mk_int2real mk_real2int
    mk_bvnot mk_bvneg: Unary;
    mk_array_sort mk_const mk_const_array mk_select mk_eq mk_div mk_mod mk_lt mk_le mk_bvand mk_bvor
    mk_bvxor mk_bvadd mk_bvsub mk_bvmul mk_bvudiv mk_bvurem mk_bvsdiv mk_bvsrem mk_bvsmod mk_bvshl
    mk_bvlshr mk_bvashr mk_bvult mk_bvslt mk_concat: Binary;
}

impl Api {
    /// The functions; the first call loads the library.
    pub fn get() -> Result<&'static Self, Stopped> {
        static API: OnceLock<Result<Api, String>> = OnceLock::new();
        API.get_or_init(Self::load).as_ref().map_err(|why| Stopped::Failed(why.clone()))
    }

    fn load() -> Result<Self, String> {
        type GetVersion = unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint, &mut c_uint);
        let (library, name) = library::open()?;
        let library = Box::leak(Box::new(library));
        let unusable = |error| format!("cannot use {name}: {error}");
        let (mut major, mut minor) = (0, 0);
        // SAFETY: every version of Z3 has this signature.
        unsafe {
            let version = library.get::<GetVersion>(b"Z3_get_version\0").map_err(unusable)?;
            version(&mut major, &mut minor, &mut 0, &mut 0);
        }
        if (major, minor) < VERSION {
            let needed = format!("{}.{}", VERSION.0, VERSION.1);
            return Err(format!("{name} is version {major}.{minor}; quod needs {needed} or later"));
        }
        let api = Self::find(library).map_err(unusable)?;
        // Z3 must leave signals and standard error alone, and give arrays as plain tables.
        for parameter in [c"ctrl_c", c"warning", c"model.compact"] {
            // SAFETY: both are C strings.
            unsafe { (api.global_param_set)(parameter.as_ptr(), c"false".as_ptr()) };
        }
        Ok(api)
    }
}
