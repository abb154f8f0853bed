//! Tests the Starlark language through its public interface.
//!
//! Most tests run the body of one function, in which `X` and `Y` are unknown, and compare what is
//! known of its result in the notation of [`describe`].

use std::collections::HashMap;
use std::sync::Arc;

use insta::assert_snapshot;
use serde::Deserialize;
use tapsel::internals::BazelConventions;
use tapsel::internals::starlark::{
    Dialect, Error, ErrorKind, Fragment, Program, Provenance, Source, Thread, Unknown, Value,
    budget, universe,
};

/// Runs `work` on a thread with a fresh budget and the stack that evaluation needs.
fn on_evaluation_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = std::thread::Builder::new().stack_size(budget::STACK_BYTES);
    std::thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Returns the value of a name that a test file does not define.
fn predeclared(name: &str) -> Option<Value> {
    match name {
        "X" | "Y" => Some(Unknown::symbol("@far//:defs.bzl", name)),
        _ => universe(name),
    }
}

/// Runs a file on this thread, and returns what `read` makes of its global `R`, if it has one.
fn run_file<T: Default>(text: &str, dialect: Dialect, read: fn(&Value) -> T) -> Result<T, Error> {
    let source = Source {
        path: "a.bzl".into(),
        text: text.into(),
    };
    let program = Program::compile(source, dialect, &BazelConventions, &predeclared)?;
    let module = Thread::new(&mut (), &BazelConventions).run(&program, Vec::new(), Arc::new(()))?;
    match module.global("R") {
        Some(value) => Ok(read(&value)),
        None => Ok(T::default()),
    }
}

/// Runs a file, and describes its global `R`.
fn evaluate(text: &str, dialect: Dialect) -> Result<String, Error> {
    on_evaluation_thread(|| run_file(text, dialect, describe))
}

/// Prints a known value as `repr` does. An unknown one is `?`, then each text that it may hold,
/// with `*` after a prefix, and then `...` if it may also hold any other text.
fn describe(value: &Value) -> String {
    if let Ok(text) = value.repr() {
        return String::from_utf8_lossy(&text).into_owned();
    }
    let provenance = Provenance::of_value(value).unwrap();
    let mut words = vec!["?".to_owned()];
    for fragment in provenance.fragments() {
        match fragment {
            Fragment::Text(text) => words.push(text.to_string()),
            Fragment::Start(text) | Fragment::Prefix(text) => words.push(format!("{text}*")),
            Fragment::Symbol { .. } => {}
        }
    }
    if provenance.has_unknown_text {
        words.push("...".to_owned());
    }
    words.join(" ")
}

/// Returns a file that assigns to `R` the result of a function with this body. The body's lines
/// are separated by ` / `, and indented by one space for each level.
fn function(body: &str) -> String {
    format!("def f():\n {}\nR = f()\n", body.replace(" / ", "\n "))
}

/// Describes the result of a function with this body.
#[track_caller]
fn result(body: &str) -> String {
    match evaluate(&function(body), Dialect::Bzl) {
        Ok(description) => description,
        Err(error) => panic!("{error}"),
    }
}

/// Returns the error that a `.bzl` file must give.
#[track_caller]
fn error(text: &str) -> Error {
    evaluate(text, Dialect::Bzl).unwrap_err()
}

mod probes {
    use super::*;

    /// A file, and what each release of Bazel printed for its `R` unless it rejected the file.
    #[derive(Deserialize)]
    struct Probe {
        name: String,
        source: String,
        bazel7: Option<String>,
        bazel9: Option<String>,
    }

    #[test]
    fn the_language_agrees_with_bazel() {
        let mut faults = Vec::new();
        for line in include_str!("../testdata/starlark-probes.jsonl").lines() {
            let probe: Probe = serde_json::from_str(line).unwrap();
            let wanted = probe.bazel9.or(probe.bazel7);
            let got = evaluate(&probe.source, Dialect::Bzl).map_err(|error| error.to_string());
            if got.as_ref().ok() != wanted.as_ref() {
                faults.push(format!("{}: {got:?}, and in Bazel {wanted:?}", probe.name));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    #[test]
    fn build_files_reassign_globals_and_define_no_functions() {
        let reassigning = "a = [1]\na += [2]\na = a * 2\nfail(a)";
        let printed = evaluate(reassigning, Dialect::Build).unwrap_err();
        assert_eq!(printed.message(), "fail: [1, 2, 1, 2]");

        let refusal = evaluate("def f(): pass", Dialect::Build).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Syntax);
    }
}

mod unknowns {
    use super::*;

    /// Asserts that a result is unknown and may hold each of `texts`. It may hold more, such as
    /// the keys of a dict, which does no harm.
    #[track_caller]
    fn assert_mentions(known: &str, texts: &str) {
        let has = |text| known.split(' ').any(|word| word == text);
        assert!(
            known.starts_with('?') && texts.split(' ').all(has),
            "`{known}` lacks one of `{texts}`"
        );
    }

    #[test]
    fn a_choice_takes_both_sides() {
        assert_eq!(result("return 'a' if X else 'b'"), "? a b");
        assert_eq!(
            result("if X: /  v = 'a' / elif Y: /  v = 'b' / else: /  v = 'c' / return v"),
            "? a b c"
        );
        assert_eq!(result("return X or 'a'"), "? a ...");
        assert_eq!(result("return X == 'linux' and 'a'"), "? a");
        assert_mentions(
            &result("return {'k': 'a', 'l': 'b'}.get(X == 1, 'c')"),
            "a b c",
        );
    }

    #[test]
    fn what_the_sides_agree_on_stays_known() {
        assert_eq!(result("return 'a' if X else 'a'"), r#""a""#);
        assert_eq!(
            result("v, w = 'a', 'b' / if X: /  w = 'c' / return v"),
            r#""a""#
        );
        assert_eq!(
            result("return [X, 'a'][1], len([X, Y]), False and X, type([1] if X else [])"),
            r#"("a", 2, False, "list")"#
        );
    }

    #[test]
    fn equal_values_of_different_types_do_not_merge() {
        assert_eq!(result("return 1 if X else 1.0"), "?");
    }

    #[test]
    fn each_side_starts_from_the_same_variables() {
        assert_eq!(
            result("v = 'a' / if X: /  v = 'b' / else: /  v += 'c' / return v"),
            "? ac b"
        );
    }

    #[test]
    fn comparing_a_container_that_holds_an_unknown_is_unknown() {
        for test in [
            "[X] == ['a']",
            "'a' in [X]",
            "'a' in {X: 1}",
            "struct(v = X) != struct(v = 1)",
            "any([0, X])",
        ] {
            assert_eq!(
                result(&format!("return 'yes' if {test} else 'no'")),
                "? no yes",
                "{test}"
            );
        }
    }

    #[test]
    fn a_side_that_fails_is_dropped() {
        assert_eq!(result("if X: /  fail('no') / return 'a'"), r#""a""#);
        assert_eq!(
            error(&function("return fail('a') if X else fail('b')")).kind(),
            ErrorKind::Fail
        );
    }

    #[test]
    fn an_early_return_joins_the_later_one() {
        assert_eq!(result("if X: /  return 'a' / return 'b'"), "? a b");
        assert_eq!(
            result("for v in ['a', 'b']: /  if v == X: /   return v / return 'c'"),
            "? a b c"
        );
    }

    #[test]
    fn what_follows_an_early_return_may_not_happen() {
        let body = "items = ['a'] / def drop(): /  if X: /   return /  items.pop() / \
                    drop() / return items";
        assert_eq!(result(body), "? a");
    }

    #[test]
    fn break_keeps_the_value_of_every_pass() {
        assert_eq!(
            result("for v in ['a', 'b', 'c']: /  if X: /   break / return v"),
            "? a b c"
        );
        assert_eq!(
            result("v = ['a'] / for _ in [1]: /  if X: /   break /  v.clear() / return v"),
            "? a"
        );
        assert_eq!(
            result("for v in 'ab'.elems(): /  for _ in [1]: /   if X: /    break / return v"),
            r#""b""#
        );
    }

    #[test]
    fn continue_may_skip_the_rest_of_a_pass() {
        assert_eq!(
            result("w = 'a' / for v in ['b', 'c']: /  if X: /   continue /  w = v / return w"),
            "? a b c"
        );
        assert_eq!(
            result("for v in ['a', 'b']: /  if X: /   continue / return v"),
            r#""b""#
        );
    }

    #[test]
    fn a_loop_over_an_unknown_may_run_any_number_of_times() {
        assert_eq!(
            result("v = 'a' / for _ in X: /  v = 'b' / return v"),
            "? a b"
        );
        assert_eq!(
            result("u, v, w = 'a', 'b', 'c' / for _ in X: /  u, v = v, w / return u"),
            "? a b c"
        );
        assert_eq!(
            result("n = 0 / for _ in X: /  n += 1 / return 'many' if n > 50 else 'few'"),
            "? few many"
        );
        assert_eq!(
            result("v = [] / for _ in X: /  v.append('a') / return v"),
            "? a"
        );
    }

    #[test]
    fn a_loop_over_an_unknown_passes_values_along_a_long_chain() {
        let body = "a, b, c, d = 'no', 'no', 'no', 'yes' / for _ in X: /  \
                    a, b, c, d = b, c, d, 'no' / return a";
        assert_eq!(result(body), "? no yes");
    }

    #[test]
    fn comprehensions_keep_what_they_may_make() {
        assert_eq!(result("return [v for v in ['a', 'b'] if X]"), "? a b");
        assert_eq!(result("return ['a' for _ in X]"), "? a");
        assert_eq!(
            result("return {k: 'b' for k in (['a'] if X else [])}"),
            "? a b"
        );
    }

    #[test]
    fn a_doubtful_change_shows_through_every_alias() {
        assert_eq!(
            result("v = ['a'] / w = v / if X: /  w.append('b') / return v"),
            "? a b"
        );
        assert_mentions(
            &result("v = [] / s = struct(d = {'k': v}) / if X: /  s.d['k'] += ['a'] / return v"),
            "a",
        );
        assert_eq!(
            result("v = [] / add = v.append / if X: /  add('a') / return v"),
            "? a"
        );
        assert_mentions(
            &result("v = {'k': 'a'} / if X: /  v['k'] = 'b' / return v['k']"),
            "a b",
        );
    }

    #[test]
    fn changing_one_of_two_containers_changes_both() {
        assert_eq!(
            result("v, w = [], [] / (v if X else w).append('a') / return w"),
            "? a"
        );
        assert_eq!(result("v = [] / [v][len(X)].append('a') / return v"), "? a");
        assert_eq!(
            result("v = [] / for w in ([v] if X else []): /  w.append('a') / return v"),
            "? a"
        );
        assert_eq!(
            result("v = [] / d = {'k': v} / if X: /  d['l'] = [] / d['k'].append('a') / return v"),
            "? a"
        );
    }

    #[test]
    fn a_copy_is_not_an_alias() {
        assert_eq!(
            result("v = ['a'] / w = list(v) / if X: /  w.append('b') / return v"),
            r#"["a"]"#
        );
    }

    #[test]
    fn an_alias_survives_a_copy_of_the_container_around_it() {
        assert_mentions(
            &result("v = [] / d = dict(X, k = v) / d['k'].append('a') / return v"),
            "a",
        );
        assert_mentions(
            &result("v = [] / w = [v] + X / w[0].append('a') / return v"),
            "a",
        );
    }

    #[test]
    fn a_container_that_is_put_in_an_unknown_one_stays_an_alias() {
        let ways = [
            "d = {X: v}",
            "d = {} / d[X] = v",
            "d = {} / if X: /  d.update(k = v)",
            "d = {} / if X: /  d |= {'k': v}",
            "d = {} / d.setdefault(X, v)",
            "d = [] / if X: /  d.append(v)",
            "d = [] / if X: /  d.insert(0, v)",
            "e = {} / d = [e] if X else [] / e[X] = v",
            "d = (lambda **named: named)(k = v, **X)",
        ];
        for way in ways {
            assert_mentions(
                &result(&format!("v = [] / {way} / v.append('a') / return d")),
                "a",
            );
            assert_mentions(
                &result(&format!("v = [] / {way} / d[0].append('a') / return v")),
                "a",
            );
        }
        assert_mentions(
            &result("d = dict(X) / (lambda v: v.append('a'))(**d) / return d"),
            "a",
        );
    }

    #[test]
    fn an_entry_that_may_be_left_out_replaces_none() {
        assert_mentions(
            &result("return {'k': v for v, on in [('a', True), ('b', X)] if on}"),
            "a b",
        );
    }

    #[test]
    fn a_closure_sees_both_sides() {
        assert_eq!(
            result("v = 'a' / get = lambda: v / if X: /  v = 'b' / return get()"),
            "? a b"
        );
    }

    #[test]
    fn a_choice_of_functions_may_return_anything() {
        assert_mentions(
            &result("a, b = lambda: 'a', lambda: 'b' / return (a if X else b)()"),
            "...",
        );
    }

    #[test]
    fn unknown_star_arguments_may_fill_any_parameter() {
        let callee = "def g(a, b = 'default', *rest, **named): /  return";
        assert_eq!(
            result(&format!("{callee} b / return g(*X)")),
            "? default ..."
        );
        assert_eq!(
            result(&format!("{callee} b / return g(1, **X)")),
            "? default ..."
        );
        assert_eq!(
            result(&format!("{callee} a / return g('a', **X)")),
            r#""a""#
        );
        assert_eq!(
            result(&format!("{callee} rest / return g(1, 2, 'c', *X)")),
            "? c ..."
        );
        assert_mentions(
            &result(&format!(
                "{callee} named.get('k') / return g(1, k = 'v', **X)"
            )),
            "v",
        );
    }

    #[test]
    fn an_unknown_call_keeps_its_arguments() {
        assert_mentions(&result("return X.y('a', k = ['b'], *['c'])[0]"), "a b c");
        assert_eq!(result("a, (b, c) = X('v') / return c"), "? v ...");
    }

    #[test]
    fn the_known_start_of_a_string_is_kept() {
        assert_eq!(result("return '//a:' + X"), "? //a:*");
        assert_eq!(result("return '//a/%s:b' % X"), "? //a/*");
        assert_eq!(result("return '//a/{}:b'.format(X)"), "? //a/*");
        assert_mentions(
            &result("return ('//a' if X else '//b') + ':c'"),
            "//a* //b*",
        );
    }

    /// Returns the digest of the result of a function with this body.
    fn digest(body: &str) -> u64 {
        let read = |value: &Value| Provenance::of_value(value).unwrap().digest;
        on_evaluation_thread(|| run_file(&function(body), Dialect::Bzl, read)).unwrap()
    }

    #[test]
    fn the_digest_follows_the_computation() {
        let bodies = [
            "return X + 1",
            "return X - 1",
            "return X + 2",
            "return Y + 1",
            "return 1 + X",
            "return -X",
            "return ~X",
            "return X.a",
            "return X.b",
            "return X[1:]",
            "return X[:1]",
            "return X(a = 1)",
            "return X(b = 1)",
            "return X(*Y)",
            "return X.upper()",
            "return X.lower()",
            "return X and 1",
            "return X or 1",
            "return 1 if X else 2",
            "return 2 if X else 1",
            "return 1 if Y else 2",
            "return sorted(X)",
            "return sorted(X, reverse = True)",
            "a, b = X / return a",
            "a, b = X / return b",
            "return [v for v in X if v]",
            "return [v for v in X if not v]",
            "v = [1] / if X: /  v.append(2) / return v",
            "v = [1] / if not X: /  v.append(2) / return v",
            "v = [1] / if X: /  v.remove(2) / return v",
            "v = [] / for x in X: /  v.append(x) /  break / return v",
            "v = [] / for x in X: /  v.append(x) / return v",
        ];
        let mut seen = HashMap::new();
        for body in bodies {
            assert_eq!(digest(body), digest(&format!("# A comment. / {body}")));
            assert_eq!(
                seen.insert(digest(body), body),
                None,
                "the same digest as `{body}`"
            );
        }
    }
}

mod costs {
    use super::*;

    /// Returns whether a function with this body fits in 200,000 steps and 8 MiB.
    fn is_affordable(body: &str) -> bool {
        let outcome = on_evaluation_thread(|| {
            budget::charge_steps(budget::MAX_STEPS - 200_000)?;
            budget::charge_bytes(budget::MAX_BYTES - (8 << 20))?;
            run_file(&function(body), Dialect::Bzl, describe)
        });
        if let Err(error) = &outcome {
            assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
        }
        outcome.is_ok()
    }

    #[test]
    fn work_on_a_large_value_counts_each_time() {
        let values = "s = '0' * 100000 / d, t = {s: 1}, select({'a': s}) / v = [0] * 10000";
        let cases = [
            "'a'.removeprefix(s)",
            "'a'.startswith((s,))",
            "'a'.rfind(s)",
            "s in 'a'",
            "float(s)",
            "hasattr(d, s)",
            "{} | d",
            "t == t",
            "for _ in v: break",
        ];
        for work in cases {
            let times = |count: u32| {
                format!("{values} / if X: v.append(1) / for _ in range({count}): /  {work}")
            };
            assert!(
                is_affordable(&times(1)) && !is_affordable(&times(1000)),
                "{work}"
            );
        }
    }

    #[test]
    fn keys_with_one_hash_count() {
        assert!(is_affordable("{n: 1 for n in range(2000)}"));
        assert!(!is_affordable("{(lambda: n): 1 for n in range(2000)}"));
        assert!(!is_affordable("{1e19 * n: 1 for n in range(2000)}"));
    }

    #[test]
    fn memory_is_checked_before_it_is_taken() {
        let cases = [
            "s = 'a' * 5000000 / s + s",
            "v = [0] * 200000 / v + v",
            "v = [0] * 200000 / v += v",
            "repr('\\0' * 3000000)",
            "enumerate(range(20000))",
            "zip(*[[0] * 20000] * 30)",
            "('a' * 4000 if X else '').replace('a', 'b' * 4000)",
            "(',' * 1000000 if X else '').split(',')",
            &format!("{}[{}]", "lambda: ".repeat(400), "'a', ".repeat(2000)),
        ];
        for body in cases {
            assert!(!is_affordable(body), "{body:.60}");
        }
    }

    #[test]
    fn a_key_may_hold_its_own_dict() {
        let start = "d = {} / d[struct(a = d, b = 1)] = 1 / k = struct(a = d, b = 2)";
        for change in ["d[k] = 2", "d.setdefault(k)", "d.update([(k, 2)])"] {
            assert_eq!(result(&format!("{start} / {change} / return len(d)")), "2");
        }
        assert_eq!(
            result(&format!("{start} / d[0] = 0 / return d.pop(k, 'absent')")),
            r#""absent""#
        );
    }
}

/// The third call of a costly function with the same arguments is the first that can be recalled.
mod remembered_calls {
    use super::*;

    /// Evaluates `R = main()`, in which `costly(given)` takes many steps and then runs `ending`.
    fn with_costly(ending: &str, main: &str) -> String {
        let text = format!(
            "def costly(given):
    for i in range(3000):
        total = i + 1
    {ending}
def main():
    {}
R = main()",
            main.replace('\n', "\n    ")
        );
        evaluate(&text, Dialect::Bzl).unwrap()
    }

    #[test]
    fn each_call_gets_a_result_of_its_own() {
        let main = "results = [costly(1) for _ in range(4)]
for i, result in enumerate(results): result['k'].append(i)
return [result['k'] for result in results]";
        let results = with_costly("return {'k': [given]}", main);
        assert_eq!(results, "[[1, 0], [1, 1], [1, 2], [1, 3]]");
    }

    #[test]
    fn arguments_that_code_can_tell_apart_are_told_apart() {
        let main =
            "given = [0, 1, True, 1.0, [1], (1,), [[], 1], [[1]], {1: 0, 2: 0}, {2: 0, 1: 0}]
return [costly(it) for it in given] == [str(it) for it in given]";
        assert_eq!(with_costly("return str(given)", main), "True");
    }

    #[test]
    fn a_change_to_an_argument_is_made_once_in_each_call() {
        let main = "lists = [[] for _ in range(4)]\nfor it in lists: costly(it)\nreturn lists";
        assert_eq!(with_costly("given.append(1)", main), "[[1], [1], [1], [1]]");
    }

    #[test]
    fn a_result_keeps_what_it_shares() {
        let main = "for _ in range(4):\n  given = []\n  costly(given)[0].append(1)\nreturn given";
        assert_eq!(with_costly("return [given]", main), "[1]");
        let main = "for _ in range(4):\n  pair = costly(0)\n  pair[0].append(1)\nreturn pair";
        assert_eq!(with_costly("return [[]] * 2", main), "[[1], [1]]");
    }

    #[test]
    fn the_same_code_with_other_globals_gives_other_results() {
        let main = "return [costly(0) for _ in range(4)]";
        for value in [1, 2] {
            let results = with_costly(&format!("return G\nG = {value}"), main);
            assert_eq!(results, format!("{:?}", [value; 4]));
        }
    }

    #[test]
    fn a_global_that_can_still_change_is_read_in_each_call() {
        let main = "return [G.append(0) or costly(0) for _ in range(4)]";
        assert_eq!(with_costly("return len(G)\nG = []", main), "[1, 2, 3, 4]");
    }

    #[test]
    fn a_recalled_call_costs_the_budget_what_the_first_did() {
        let steps = |calls: u32| {
            let text = format!(
                "def f(): return len([i + 1 for i in range(3000)])\nR = [f() for _ in range({calls})]"
            );
            on_evaluation_thread(|| {
                run_file(&text, Dialect::Bzl, |_| ()).unwrap();
                budget::steps_used()
            })
        };
        let [one, two, three] = [1, 2, 3].map(steps);
        assert!(two - one > 3000);
        assert_eq!(three - two, two - one);
    }
}

mod errors {
    use super::*;

    /// Returns the kind, the message and the excerpt of the error that a file gives.
    fn shown(text: &str) -> String {
        let error = error(text);
        format!("{:?}: {error}\n{}", error.kind(), error.excerpt())
    }

    #[test]
    fn a_failure_shows_the_chain_of_calls() {
        let text = "def inner(v):\n    return 1 + v\n\ndef outer():\n    \
                    return [inner(v) for v in ['a']]\n\nouter()\n";
        assert_snapshot!(shown(text), @"
        Runtime: a.bzl:2: `+` does not apply to int and string
         --> a.bzl:2:12
          |
        2 |     return 1 + v
          |            ^^^^^
          |
          = from a.bzl:5: return [inner(v) for v in ['a']]
          = from a.bzl:7: outer()
        ");
    }

    #[test]
    fn a_syntax_error_shows_its_place() {
        assert_snapshot!(shown("a = 1\nb = ['é', 2 3]\n"), @"
        Syntax: a.bzl:2: expected `,` or `]`, found `3`
         --> a.bzl:2:13
          |
        2 | b = ['é', 2 3]
          |             ^
        ");
        assert_snapshot!(shown("a = [\n    1,\n"), @"
        Syntax: a.bzl:1: this bracket is never closed
         --> a.bzl:1:5
          |
        1 | a = [
          |     ^
        ");
        assert_snapshot!(shown("a = 'open\r\nb = 2\r\n"), @"
        Syntax: a.bzl:1: this string is never closed
         --> a.bzl:1:5
          |
        1 | a = 'open
          |     ^
        ");
    }

    #[test]
    fn an_undefined_name_is_found_before_it_runs() {
        assert_snapshot!(shown("def never():\n    return missing\n"), @"
        Runtime: a.bzl:2: name `missing` is not defined
         --> a.bzl:2:12
          |
        2 |     return missing
          |            ^^^^^^^
        ");
    }

    #[test]
    fn the_length_of_a_range_is_a_small_int() {
        assert_eq!(
            result("return range(-1, (1 << 63) - 2)[-1]"),
            "9223372036854775805"
        );
        assert_eq!(
            error("range(-2, (1 << 63) - 1)[1:]").message(),
            "the ends of a range are too far apart"
        );
    }

    #[test]
    fn recursion_is_refused() {
        assert_snapshot!(shown("def f():\n    f()\nf()\n"), @"
        Runtime: a.bzl:2: `f` calls itself, which Starlark does not allow
         --> a.bzl:2:5
          |
        2 |     f()
          |     ^^^
          |
          = from a.bzl:3: f()
        ");
    }

    #[test]
    fn no_cut_of_a_file_panics() {
        let text = "def f(a, *b, c = {'é': r'\\d'}, **d):\n  '''doc'''\n  \
                    if a: return [x for x in b[1::2] if -x % 0x1f]\n  \
                    return \"\\101\\n%s\" % (lambda: 1.5e3)() \\\n    + 'z'\nR = f(0)\n";
        assert_eq!(evaluate(text, Dialect::Bzl).unwrap(), r#""A\n1500.0z""#);
        for (offset, _) in text.char_indices() {
            for part in [&text[..offset], &text[offset..]] {
                if let Err(error) = evaluate(part, Dialect::Bzl) {
                    assert!(error.excerpt().contains("a.bzl:"), "{error} has no place");
                }
            }
        }
    }
}
