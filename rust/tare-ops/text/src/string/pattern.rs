//! A compiled regular expression, and the charges for what the regex crate allocates.

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::util::syntax;
use regex_automata::{Input, Span};
use tare_ops_kit::*;

use super::re2_syntax::translate;
use crate::elements::Quoted;

/// The sizes of automaton that are tried in turn, so that a small pattern is charged little.
const AUTOMATON_LIMITS: [usize; 3] = [32 << 10, 512 << 10, 8 << 20];
/// Compiling holds a forward and a reverse automaton, each in two forms, and the syntax trees.
const COMPILED_FORMS: usize = 4;
const SYNTAX_BYTES_PER_BYTE: usize = 1 << 10;
const SYNTAX_BYTES_PER_UNICODE_CLASS: usize = 32 << 10;
/// The compiler's tables for UTF-8 sequences.
const COMPILER_BYTES: usize = 512 << 10;
/// The backtracker's set of visited states.
const BACKTRACKER_BYTES: usize = 256 << 10;

/// The compiler recurses over a pattern's nesting, which can't be deeper than the pattern is long.
const SHALLOW_BYTES: usize = 48;

/// A rewrite can name the whole match and nine groups.
const SLOTS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Anywhere,
    WholeString,
}

pub struct Pattern {
    regex: Regex,
    search_bytes: usize,
    _charge: Charge,
}

impl Pattern {
    pub fn compile(pattern: &[u8], reach: Reach, purse: &Purse) -> Result<Self> {
        let compile = || Self::compile_here(pattern, reach, purse);
        if pattern.len() <= SHALLOW_BYTES { compile() } else { on_deep_stack(compile) }
    }

    fn compile_here(pattern: &[u8], reach: Reach, purse: &Purse) -> Result<Self> {
        let place = |error: Error| error.within(format_args!("pattern {}", Quoted(pattern)));
        let classes = pattern.windows(2).filter(|pair| pair.eq_ignore_ascii_case(br"\p")).count();
        let syntax_bytes = pattern.len().saturating_mul(SYNTAX_BYTES_PER_BYTE);
        let syntax_bytes = syntax_bytes.saturating_add(classes * SYNTAX_BYTES_PER_UNICODE_CLASS);
        let _syntax = purse.charge(syntax_bytes, &"a pattern's syntax")?;
        let text = str::from_utf8(pattern).map_err(|_| error!("it isn't UTF-8"));
        let mut text = text.and_then(translate).map_err(place)?;
        if reach == Reach::WholeString {
            text = format!(r"\A(?:{text})\z");
        }
        for limit in AUTOMATON_LIMITS {
            let mut charge = purse.charge(COMPILER_BYTES + COMPILED_FORMS * limit, &"a pattern")?;
            let config = Regex::config().utf8_empty(false).nfa_size_limit(Some(limit));
            let built = Regex::builder()
                .configure(config.hybrid_cache_capacity(limit))
                .syntax(syntax::Config::new().utf8(false))
                .build(&text);
            match built {
                Ok(regex) => {
                    charge.resize(regex.memory_usage(), &"a pattern")?;
                    // Two lazy automata, and two sets of states with a place for each group.
                    let states = regex.memory_usage().saturating_mul(2 * regex.captures_len());
                    let search_bytes = states.saturating_add(2 * limit + BACKTRACKER_BYTES);
                    return Ok(Self { regex, search_bytes, _charge: charge });
                }
                Err(cause) if cause.size_limit().is_some() => {}
                Err(cause) => {
                    let report =
                        cause.syntax_error().map_or(cause.to_string(), ToString::to_string);
                    let reason = report.lines().last().unwrap_or_default();
                    return Err(place(error!("{}", reason.trim_start_matches("error: "))));
                }
            }
        }
        Err(place(error!("it is too large to compile")))
    }

    /// The number of groups, with the whole match as the first.
    pub fn groups(&self) -> usize {
        self.regex.captures_len()
    }

    pub fn searcher(&self, purse: &Purse) -> Result<Searcher<'_>> {
        let charge = purse.charge(self.search_bytes, &"searching with a pattern")?;
        let cache = self.regex.create_cache();
        Ok(Searcher { regex: &self.regex, cache, slots: [None; SLOTS], _charge: charge })
    }
}

/// One run's working memory for a pattern.
pub struct Searcher<'a> {
    regex: &'a Regex,
    cache: Cache,
    slots: [Option<NonMaxUsize>; SLOTS],
    _charge: Charge,
}

impl Searcher<'_> {
    pub fn is_match(&mut self, text: &[u8]) -> bool {
        self.regex.search_half_with(&mut self.cache, &Input::new(text).earliest(true)).is_some()
    }

    /// The first match from `start` on. It notes where that many groups lie.
    pub fn find(&mut self, text: &[u8], start: usize, groups: usize) -> Option<Span> {
        let input = Input::new(text).range(start..);
        self.regex.search_slots_with(&mut self.cache, &input, &mut self.slots[..2 * groups])?;
        self.group(0)
    }

    pub fn group(&self, group: usize) -> Option<Span> {
        Some(Span { start: self.slots[2 * group]?.get(), end: self.slots[2 * group + 1]?.get() })
    }
}
