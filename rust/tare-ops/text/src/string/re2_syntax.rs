//! Rewrites a pattern from RE2's syntax, which TensorFlow uses, into the regex crate's.
//!
//! In RE2 the Perl classes and word boundaries are ASCII, classes have no nesting or set operators,
//! a brace that starts no count is literal, and `\Q` quotes.

use tare_ops_kit::*;

const MAX_COUNT: u32 = 1000;

pub fn translate(pattern: &str) -> Result<String> {
    let mut translator = Translator { rest: pattern, output: String::new() };
    let mut after_repeat = false;
    let mut depth = 0_usize;
    while let Some(next) = translator.next() {
        let is_repeat = translator.repeat(next)?;
        ensure!(!(is_repeat && after_repeat), "it repeats a repetition");
        after_repeat = is_repeat;
        match next {
            _ if is_repeat => {}
            '\\' => translator.escape()?,
            '[' => translator.class()?,
            '(' => depth += usize::from(translator.group()?),
            ')' => {
                depth = depth.checked_sub(1).ok_or_else(|| error!("a ) closes no group"))?;
                translator.output.push(next);
            }
            '.' | '^' | '$' | '|' => translator.output.push(next),
            _ => translator.literal(next),
        }
    }
    ensure!(depth == 0, "a ( is never closed");
    Ok(translator.output)
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The text before `end`, which is passed too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    fn literal(&mut self, literal: char) {
        if literal.is_ascii_punctuation() && !matches!(literal, '<' | '>') {
            self.output.push('\\');
        }
        self.output.push(literal);
    }

    /// Copies a repetition, if `first` starts one.
    fn repeat(&mut self, first: char) -> Result<bool> {
        let len = match first {
            '*' | '+' | '?' => 0,
            '{' => {
                let after = self.rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
                let counts = &self.rest[..self.rest.len() - after.len()];
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                if least.is_empty() || most.contains(',') || !after.starts_with('}') {
                    return Ok(false);
                }
                let fits = |count: &str| {
                    count.is_empty() || count.parse().is_ok_and(|n: u32| n <= MAX_COUNT)
                };
                ensure!(fits(least) && fits(most), "a count is above {MAX_COUNT}");
                counts.len() + 1
            }
            _ => return Ok(false),
        };
        let len = len + usize::from(self.rest[len..].starts_with('?'));
        self.output.push(first);
        self.output.push_str(&self.rest[..len]);
        self.rest = &self.rest[len..];
        Ok(true)
    }

    /// Copies what follows a `(`, and says whether a group is now open.
    fn group(&mut self) -> Result<bool> {
        self.output.push('(');
        let is_look_behind = self.rest.starts_with("?<=") || self.rest.starts_with("?<!");
        if !is_look_behind && (self.eat("?P<") || self.eat("?<")) {
            // A rewrite knows groups only by their numbers.
            return self
                .until(">")
                .map(|_| true)
                .ok_or_else(|| error!("a group's name never ends"));
        }
        if !self.rest.starts_with('?') {
            return Ok(true);
        }
        let after = self.rest[1..].trim_start_matches(['i', 'm', 's', 'U', '-']);
        ensure!(
            after.starts_with([':', ')']),
            "RE2 has no look-around, and no flags but i, m, s and U"
        );
        let (flags, rest) = self.rest.split_at(self.rest.len() - after.len() + 1);
        self.output.push_str(flags);
        self.rest = rest;
        Ok(flags.ends_with(':'))
    }

    fn escape(&mut self) -> Result<()> {
        let special =
            [("b", r"(?-u:\b)"), ("B", r"(?-u:\B)"), ("A", r"\A"), ("z", r"\z"), ("C", "(?s-u:.)")];
        if let Some((_, meaning)) = special.into_iter().find(|(name, _)| self.eat(name)) {
            self.output.push_str(meaning);
        } else if self.eat("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|literal| self.literal(literal));
        } else if !self.escaped_class()? {
            let literal = self.escaped_literal()?;
            self.literal(literal);
        }
        Ok(())
    }

    /// Copies the class that follows a backslash, if one does.
    fn escaped_class(&mut self) -> Result<bool> {
        let Some(letter) = self.rest.chars().next().filter(|&c| "dDsSwWpP".contains(c)) else {
            return Ok(false);
        };
        self.next();
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\f\r ".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name = if self.eat("{") {
                    is_negated ^= self.eat("^");
                    self.until("}").map(str::to_owned)
                } else {
                    self.next().map(String::from)
                };
                format!(r"\p{{{}}}", name.ok_or_else(|| error!(r"a \p has no whole name"))?)
            }
        };
        self.output.extend([if is_negated { "[^" } else { "[" }, &members, "]"]);
        Ok(true)
    }

    fn escaped_literal(&mut self) -> Result<char> {
        let octal =
            self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.take(octal), 8)
        } else if self.eat("x{") {
            (self.until("}"), 16)
        } else if self.eat("x") {
            (self.take(2), 16)
        } else {
            return Ok(match self.next().ok_or_else(|| error!("it ends in a backslash"))? {
                'a' => '\x07',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other if other.is_ascii() && !other.is_ascii_alphanumeric() => other,
                other => bail!(r"RE2 has no escape \{}", other.escape_debug()),
            });
        };
        let code = digits.and_then(|digits| u32::from_str_radix(digits, radix).ok());
        code.and_then(char::from_u32).ok_or_else(|| error!("an escape is no character's code"))
    }

    fn take(&mut self, len: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(len)?;
        self.rest = rest;
        Some(taken)
    }

    /// Copies what follows a `[`. A `]` that comes first is a member.
    fn class(&mut self) -> Result<()> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.output.push_str(opening);
        loop {
            self.class_member()?;
            if self.eat("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<()> {
        let start = self.rest;
        if self.eat("[:") {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '^');
            if self.eat(":]") {
                self.output.push_str(&start[..start.len() - self.rest.len()]);
                return Ok(());
            }
        } else if self.eat("\\") && self.escaped_class()? {
            return Ok(());
        }
        self.rest = start;
        self.class_literal()?;
        if !self.rest.starts_with("-]") && self.eat("-") {
            self.output.push('-');
            self.class_literal()?;
        }
        Ok(())
    }

    fn class_literal(&mut self) -> Result<()> {
        let literal = match self.next().ok_or_else(|| error!("a [ is never closed"))? {
            '\\' => self.escaped_literal()?,
            other => other,
        };
        self.literal(literal);
        Ok(())
    }
}
