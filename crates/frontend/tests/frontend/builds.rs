//! Files, flags, targets, linking and contracts.

use casewright_frontend::{Claim, CompileCommands, Stated, Unit, compile};
use ir::*;

use crate::{Sample, function, result};

#[test]
fn an_error_is_clangs_own() {
    let message = Sample::new("int f(void)\n{\n    return missing;\n}\n").error().to_string();
    assert!(
        message.contains("a.c:3:12: error: use of undeclared identifier 'missing'"),
        "{message}"
    );
}

#[test]
fn what_gcc_only_warns_of_is_accepted() {
    let program =
        Sample::new("f(p) char *p; { int n = p; if (!n) return; return undeclared(n, 1.5); }")
            .program();
    assert_eq!(program.signature(function(&program, "undeclared")).parameters.len(), 2);
}

#[test]
fn files_are_read_as_people_save_them() {
    let program = Sample::new(b"\xEF\xBB\xBF/* caf\xE9 */\r\nint f(void)\r\n{\r\n  int a = 0;\r\n  return a ||\r\n \"\xE9\"[a] == '\\xe9';\r\n}").program();
    assert_eq!(result(&program, "f"), Ok(Some(1)));
    let places = program
        .conditions
        .iter()
        .map(|condition| (condition.site.location.line, condition.site.location.column));
    assert_eq!(places.collect::<Vec<_>>(), [(5, 10), (6, 2)]);
}

#[test]
fn a_target_sets_sizes_and_signedness() {
    let text = "#include <assert.h>\n#include <ctype.h>\n#include <errno.h>\n#include <math.h>\n#include <stdint.h>\n\
        #include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
        int f(void) { char text[8]; snprintf(text, sizeof text, \"%d\", atoi(\"42\")); assert(isdigit(*text));\n\
        return sizeof(int) * 1000 + sizeof(void *) * 100 + ((char)-1 < 0) * 10 + strlen(text); }";
    for (target, expected) in
        [("arm-linux-gnueabihf", 4402), ("arm-none-eabi", 4402), ("msp430", 2212), ("avr", 2212)]
    {
        let mut sample = Sample::new(text);
        sample.unit.target = Some(target.into());
        assert_eq!(result(&sample.program(), "f"), Ok(Some(expected)), "{target}");
    }
}

#[test]
fn linked_files_replace_stubs() {
    let mut sample = Sample::new(
        "extern int base; int twice(int), outside(void); int f(void) { return twice(base); }",
    );
    sample.write(
        "b.c",
        "int base = 21, outside(void); int twice(int a) { return a ? 2 * a : outside(); }",
    );
    sample.unit.links.push(Unit { source: "b.c".into(), ..sample.unit.clone() });
    let program = sample.program();
    assert_eq!(result(&program, "f"), Ok(Some(42)));
    assert_eq!(program.functions[function(&program, "outside")].body, Body::Stub);
    assert!(program.conditions.is_empty());
}

#[test]
fn a_library_name_with_another_meaning_is_a_stub() {
    let program = Sample::new(
        "void log(const char *); int index(int); int f(void) { log(\"\"); return index(1); }",
    )
    .program();
    for name in ["log", "index"] {
        assert_eq!(program.functions[function(&program, name)].body, Body::Stub);
    }
}

#[test]
fn contracts_compile_or_name_their_fault() {
    let mut sample = Sample::new("int f(const char text[static 1], int n) { return text[n]; }");
    let state = |claim, expression: &str| Stated {
        function: "f".into(),
        claim,
        expression: expression.into(),
    };
    sample.unit.contracts = vec![
        state(Claim::Precondition, "n >= 0 && text[0] // why"),
        state(Claim::Postcondition { requirement: Some("R1".into()) }, "result == text[n]"),
        state(Claim::Length { parameter: "text".into() }, "n + 1"),
    ];
    let program = sample.program();
    let f = &program.functions[function(&program, "f")];
    assert_eq!(program.signature(f.postconditions[0].check).parameters.len(), 3);
    assert!(
        f.preconditions.len() == 1
            && f.parameters[0].stated_length.is_some()
            && program.conditions.is_empty()
    );

    sample.unit.contracts.push(state(Claim::Precondition, "size > 0"));
    assert_eq!(
        sample.error().to_string(),
        "`size > 0`, stated for f: use of undeclared identifier 'size'"
    );
}

#[test]
fn compile_commands_are_read_as_build_tools_write_them() {
    let sample = Sample::new("");
    sample.write("one/util.c", "#include \"value.h\"\nint f(void) { return VALUE + sizeof NAME; }");
    sample.write("two/util.c", "int f(void) { return sizeof(long); }");
    sample.write("my headers/value.h", "#define VALUE 10");
    sample.write("build/flags.rsp", "-I '../my headers'\r\n");
    let directory = sample.folder.path().join("build");
    let entries = serde_json::json!([
        { "directory": directory, "file": "../one/util.c",
          "command": "ccache /usr/bin/gcc @flags.rsp -DNAME=\\\"ab\\\" -fconserve-stack -march=unheard-of -Werror -MF x.d -o x.o -c ../one/util.c" },
        { "directory": directory, "file": "../two/util.c", "arguments": ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "--specs=nano.specs", "-c", "../two/util.c"] },
        { "directory": directory, "file": "../other.cc", "arguments": ["g++", "-c", "../other.cc"] },
    ]);
    sample.write("build/compile_commands.json", entries.to_string());
    let commands = CompileCommands::load(&directory).unwrap();
    assert_eq!(commands.units().len(), 2);
    for (source, expected) in [("one/util.c", 13), ("build/../two/util.c", 4)] {
        let unit = commands.find(&sample.folder.path().join(source)).unwrap();
        assert_eq!(result(&compile(unit).unwrap().program, "f"), Ok(Some(expected)));
    }
}

#[test]
fn deep_expressions_do_not_exhaust_the_stack() {
    let program =
        Sample::new(format!("int f(void) {{ int a = 1; return a{}; }}", " + a".repeat(2999)))
            .program();
    assert_eq!(result(&program, "f"), Ok(Some(3000)));
}
