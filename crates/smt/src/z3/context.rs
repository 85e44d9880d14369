//! Z3's context. Making one takes milliseconds, so all solvers of a thread share it.

use super::api::{Api, Handle, Text};
use quod_base::Stopped;
use std::cell::OnceCell;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::rc::Rc;

pub struct Context {
    pub api: &'static Api,
    pub handle: Handle,
}

/// Calls a function of [`Api`] in a [`Context`].
macro_rules! call {
    ($context:expr, $function:ident $(, $argument:expr)*) => {{
        let (function, handle) = ($context.api.$function, $context.handle);
        $crate::z3::context::call!(@ function, handle $(, $argument)*)
    }};
    (@ $function:expr $(, $argument:expr)*) => {
        // SAFETY: every handle in this module belongs to this thread's context, and is either
        // counted by its holder or the result of the call just before.
        unsafe { $function($($argument),*) }
    };
}
pub(super) use call;

impl Context {
    pub fn get() -> Result<Rc<Self>, Stopped> {
        thread_local!(static CONTEXT: OnceCell<Rc<Context>> = const { OnceCell::new() });
        let api = Api::get()?;
        let create = || {
            let context = Self { api, handle: call!(@ (api.mk_context_rc), null_mut()) };
            assert!(!context.handle.is_null(), "Z3 has no memory for a context");
            // Without a handler, an error is only recorded.
            call!(context, set_error_handler, null_mut());
            Rc::new(context)
        };
        Ok(CONTEXT.with(|context| context.get_or_init(create).clone()))
    }

    /// Fails if the last call did.
    pub fn status(&self) -> Result<(), Stopped> {
        match call!(self, get_error_code) {
            0 => Ok(()),
            code => Err(match self.text(call!(self, get_error_msg, code)) {
                message if message.contains("memory") => Stopped::Memory,
                message => Stopped::Failed(format!("Z3 failed: {message}")),
            }),
        }
    }

    /// `result`, which the last call gave, unless that call failed.
    pub fn checked(&self, result: Handle) -> Result<Handle, Stopped> {
        if result.is_null() {
            self.status()?;
            return Err(Stopped::Failed("Z3 failed without a message".into()));
        }
        Ok(result)
    }

    /// A copy of the string that the last call gave.
    pub fn text(&self, result: Text) -> String {
        if result.is_null() {
            return String::new();
        }
        // SAFETY: Z3 keeps the string until the next call.
        unsafe { CStr::from_ptr(result) }.to_string_lossy().into_owned()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        call!(self, del_context);
    }
}
