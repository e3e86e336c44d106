//! The routines as machine code, made by Cranelift. It knows the code's statements and nothing of models.

mod statements;
mod values;

use std::ops::Range;
use std::sync::Mutex;

use cranelift_codegen::ir::{AbiParam, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::code::Block;

/// Larger programs take too long and too much memory to compile.
const MAX_SIZE: u64 = 400_000;

/// Takes the source, the first free record, a range of routines and `timeout`. Gives the new first
/// free record, or null if the interpreter must do it instead.
type Entry = unsafe extern "C" fn(*const u64, *mut u64, u32, u32, u32) -> *mut u64;

pub struct Native {
    entry: Entry,
    module: Mutex<Option<JITModule>>,
    /// The code holds their addresses.
    _tables: Vec<Box<[i32]>>,
}

impl Native {
    /// `None` if the program is too large, or the system does not let us make code.
    pub fn compile(routines: &[Block], words: usize) -> Option<Self> {
        let is_supported = cfg!(all(target_endian = "little", any(target_arch = "x86_64", target_arch = "aarch64")));
        if !is_supported || routines.iter().map(Block::size).sum::<u64>() > MAX_SIZE {
            return None;
        }
        let flags =
            [("opt_level", "speed"), ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })];
        let mut module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let mut context = module.make_context();
        let signature = &mut context.func.signature;
        signature.params.extend([types::I64, types::I64, types::I32, types::I32, types::I32].map(AbiParam::new));
        signature.returns.push(AbiParam::new(types::I64));
        let function = module.declare_anonymous_function(signature).ok()?;

        let mut scratch = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        let tables = statements::translate(&mut builder, routines, words);
        builder.finalize(module.target_config());
        let defined = module.define_function(function, &mut context);
        debug_assert!(defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: the function was built with this signature, in the platform's calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(function)) };
        Some(Self { entry, module: Mutex::new(Some(module)), _tables: tables })
    }

    /// Gives the new end, or `None` if the interpreter must run these routines instead.
    ///
    /// # Safety
    /// `words` must hold a state at `source`, and after `end` have room for all that the routines can append.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        routines: Range<usize>,
        words: &mut [u64],
        source: usize,
        end: usize,
        timeout: bool,
    ) -> Option<usize> {
        let base = words.as_mut_ptr();
        // SAFETY: the code reads the source and writes the records it appends, which the caller has
        // provided for. Every index in it is within its field, by the invariant of `Value`.
        unsafe {
            let end = (self.entry)(
                base.add(source),
                base.add(end),
                routines.start as u32,
                routines.end as u32,
                timeout.into(),
            );
            (!end.is_null()).then(|| end.offset_from_unsigned(base))
        }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Ok(Some(module)) = self.module.get_mut().map(Option::take) {
            // SAFETY: `entry` is the only pointer into the module, and it goes with `self`.
            unsafe { module.free_memory() };
        }
    }
}
