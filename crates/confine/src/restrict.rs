//! What the kernel is told to refuse: writes by Landlock, all else by seccomp.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use crate::Error;

/// Sockets, ways around this filter, ways out of the process group, and changes to files that
/// Landlock does not cover.
const ALWAYS_REFUSED: &[libc::c_long] = &[
    libc::SYS_socket,
    libc::SYS_io_uring_setup,
    libc::SYS_setsid,
    libc::SYS_setpgid,
    libc::SYS_truncate,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_reboot,
    FCHMODAT2,
];

const FCHMODAT2: libc::c_long = 452;

const REFUSED_WITHOUT_LANDLOCK: &[libc::c_long] = &[
    libc::SYS_openat2,
    libc::SYS_unlinkat,
    libc::SYS_renameat2,
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_linkat,
    libc::SYS_symlinkat,
];

/// Calls that newer processors have only in their `at` forms.
#[cfg(target_arch = "x86_64")]
mod legacy {
    use libc::*;

    pub const ALWAYS_REFUSED: &[c_long] =
        &[SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat];
    pub const REFUSED_WITHOUT_LANDLOCK: &[c_long] = &[
        SYS_creat,
        SYS_unlink,
        SYS_rename,
        SYS_renameat,
        SYS_mkdir,
        SYS_rmdir,
        SYS_mknod,
        SYS_link,
        SYS_symlink,
    ];
    /// Each with the position of its flags.
    pub const OPENS: &[(c_long, u8)] = &[(SYS_open, 1)];
}

#[cfg(not(target_arch = "x86_64"))]
mod legacy {
    use libc::c_long;

    pub const ALWAYS_REFUSED: &[c_long] = &[];
    /// `renameat` on AArch64.
    pub const REFUSED_WITHOUT_LANDLOCK: &[c_long] = &[38];
    pub const OPENS: &[(c_long, u8)] = &[];
}

pub fn restrict(command: &mut Command, writable: &[&Path]) -> Result<(), Error> {
    install(command, ruleset(writable).ok())
}

fn install(command: &mut Command, mut ruleset: Option<RulesetCreated>) -> Result<(), Error> {
    let filter =
        filter(ruleset.is_some()).map_err(|cause| Error::Unavailable(cause.to_string()))?;
    let enter = move || {
        if let Some(ruleset) = ruleset.take() {
            ruleset.restrict_self().map_err(|_| io::Error::last_os_error())?;
        }
        let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both take plain values, and change only this process.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        }
        seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
    };
    // SAFETY: between fork and exec, `enter` only makes system calls.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

fn ruleset(writable: &[&Path]) -> Result<RulesetCreated, RulesetError> {
    let writes = AccessFs::from_write(ABI::V3);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(writes)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(writable, writes))?
        .add_rules(path_beneath_rules(["/dev/null"], writes))
}

fn filter(has_landlock: bool) -> Result<BpfProgram, BackendError> {
    let refuse = |&call| (call, Vec::new());
    let mut rules: BTreeMap<_, _> =
        ALWAYS_REFUSED.iter().chain(legacy::ALWAYS_REFUSED).map(refuse).collect();
    if !has_landlock {
        let calls = REFUSED_WITHOUT_LANDLOCK.iter().chain(legacy::REFUSED_WITHOUT_LANDLOCK);
        rules.extend(calls.map(refuse));
        for &(call, position) in legacy::OPENS.iter().chain(&[(libc::SYS_openat, 2)]) {
            let flags = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];
            let opens = flags.into_iter().map(|flag| has_flag(position, flag as u64));
            rules.insert(call, opens.collect::<Result<_, _>>()?);
        }
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let processor = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, refusal, processor)?.try_into()
}

fn has_flag(position: u8, flag: u64) -> Result<SeccompRule, BackendError> {
    let masked = SeccompCmpOp::MaskedEq(flag);
    SeccompRule::new(vec![SeccompCondition::new(position, SeccompCmpArgLen::Dword, masked, flag)?])
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::net::TcpListener;
    use std::time::Duration;

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(120);

    fn shell(script: &str, folder: &Path) -> Command {
        let mut command = Command::new("bash");
        command.args(["-c", script]).current_dir(folder);
        command
    }

    #[test]
    fn files_outside_the_writable_folder_stay_as_they_are() {
        for with_landlock in [true, false] {
            let root = tempfile::tempdir().unwrap();
            let scratch = root.path().join("scratch");
            fs::create_dir(&scratch).unwrap();
            fs::write(root.path().join("kept"), "text").unwrap();
            let script = "echo > kept; rm kept; mv kept moved; echo > new; echo > scratch/new";
            let mut command = shell(script, root.path());
            let ruleset = ruleset(&[&scratch]).ok().filter(|_| with_landlock);
            let may_write = ruleset.is_some();
            install(&mut command, ruleset).unwrap();
            crate::run_trusted(command, PATIENCE).unwrap();
            assert_eq!(fs::read_to_string(root.path().join("kept")).unwrap(), "text");
            assert!(!root.path().join("new").exists());
            assert_eq!(scratch.join("new").exists(), may_write);
        }
    }

    #[test]
    fn a_listening_port_is_out_of_reach() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
        assert!(crate::run_trusted(shell(&script, Path::new("/")), PATIENCE).unwrap().success());
        assert!(!crate::run(shell(&script, Path::new("/")), &[], PATIENCE).unwrap().success());
    }

    #[test]
    fn a_timeout_ends_the_children_too() {
        let command = shell("sleep infinity & sleep infinity", Path::new("/"));
        assert!(crate::run(command, &[], Duration::from_millis(50)).unwrap().status.is_none());
    }
}
