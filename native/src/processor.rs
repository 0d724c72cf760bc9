//! All that the host does for one processor and system: the way into machine code, and the way out.

pub use platform::{enter, extensions, forbid, leave};

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod platform {
    use std::arch::naked_asm;

    use crate::abi::Word;

    /// Calls a function of at most one parameter on another stack, with the table in the pinned register and a
    /// null frame pointer, which ends the chain of frames. It returns after `leave` too.
    #[unsafe(naked)]
    pub unsafe extern "C" fn enter(
        table: *mut u64,
        function: *const u8,
        stack_top: *mut u8,
        argument: u64,
    ) -> i64 {
        naked_asm!(
            "push rbp; push rbx; push r12; push r13; push r14; push r15",
            "mov r15, rdi",
            "mov [r15 + {host_stack}], rsp",
            "mov rsp, rdx",
            "xor ebp, ebp",
            "mov rdi, rcx",
            "call rsi",
            "jmp {resume}",
            host_stack = const Word::HostStack.offset(),
            resume = sym resume,
        )
    }

    /// Only machine code calls it, so no frame of Rust is skipped. The frames stay intact for unwinding.
    #[unsafe(naked)]
    pub unsafe extern "C" fn leave() -> ! {
        naked_asm!(
            "mov [r15 + {value}], rdi",
            "mov [r15 + {object}], rsi",
            "mov [r15 + {frame}], rdx",
            "jmp {resume}",
            value = const Word::FailedValue.offset(),
            object = const Word::FailedObject.offset(),
            frame = const Word::FailedFrame.offset(),
            resume = sym resume,
        )
    }

    #[unsafe(naked)]
    unsafe extern "C" fn resume() -> ! {
        naked_asm!(
            "mov rsp, [r15 + {host_stack}]",
            "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
            "ret",
            host_stack = const Word::HostStack.offset(),
        )
    }

    /// Makes any access to these pages a fault.
    pub unsafe fn forbid(pages: &mut [u8]) -> bool {
        // SAFETY: the caller gives up the use of these pages.
        unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), libc::PROT_NONE) == 0 }
    }

    /// Those of this processor that scalar code has a use for.
    pub fn extensions() -> Vec<&'static str> {
        macro_rules! detect {
            ($($name:tt)*) => { [$(std::arch::is_x86_feature_detected!($name).then_some($name)),*] };
        }
        let known = detect!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "lzcnt" "bmi1" "bmi2" "avx" "avx2");
        known.into_iter().flatten().collect()
    }
}

/// No `Program` can be made here, so none of these is reached.
#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
mod platform {
    pub unsafe extern "C" fn enter(_: *mut u64, _: *const u8, _: *mut u8, _: u64) -> i64 {
        unreachable!()
    }

    pub unsafe extern "C" fn leave() -> ! {
        unreachable!()
    }

    pub unsafe fn forbid(_: &mut [u8]) -> bool {
        unreachable!()
    }

    pub fn extensions() -> Vec<&'static str> {
        unreachable!()
    }
}
