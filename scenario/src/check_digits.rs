//! Numbers that carry a check: IBANs, card numbers, ISBNs and EANs.

use std::ops::Range;

/// More would reach into the part that names a bank.
const MOST_VARIED: usize = 10;

#[derive(Clone, Copy)]
enum Scheme {
    Iban,
    /// Also ISBN-13 and UPC.
    Ean,
    Card,
    Isbn10,
}

impl Scheme {
    /// `code` has only ASCII letters and digits.
    fn accepts(self, code: &[u8]) -> bool {
        let is_number = code.iter().all(u8::is_ascii_digit);
        let value = |byte: &u8| char::from(*byte).to_digit(36).unwrap_or_default();
        let sum = |term: fn(u32, u32) -> u32| -> u32 {
            code.iter().rev().map(value).zip(0..).map(|(digit, place)| term(digit, place)).sum()
        };
        match (self, code.len()) {
            (Self::Iban, 15..=34) => {
                let append =
                    |rest: u32, own: u32| (rest * if own > 9 { 100 } else { 10 } + own) % 97;
                code[..2].iter().all(u8::is_ascii_alphabetic)
                    && code[2..4].iter().all(u8::is_ascii_digit)
                    && !matches!(&code[2..4], b"00" | b"01" | b"99")
                    && code[4..].iter().chain(&code[..4]).map(value).fold(0, append) == 1
            }
            (Self::Ean, 8 | 12..=14) => {
                is_number && sum(|digit, place| digit * (1 + place % 2 * 2)) % 10 == 0
            }
            (Self::Card, 13..=19) => {
                let luhn = |digit: u32, place: u32| {
                    (digit << (place % 2)) % 10 + (digit << (place % 2)) / 10
                };
                is_number && sum(luhn) % 10 == 0
            }
            (Self::Isbn10, 10) => {
                let term = |digit: u32, place| digit.min(10) * (place + 1);
                code[..9].iter().all(u8::is_ascii_digit)
                    && matches!(code[9], b'0'..=b'9' | b'X')
                    && sum(term) % 11 == 0
            }
            _ => false,
        }
    }

    /// The places that may vary, and those that then make the check come out.
    fn places(self, length: usize) -> (Range<usize>, Range<usize>) {
        match self {
            Self::Iban => (4..length, 2..4),
            Self::Ean => (length / 4..length - 1, length - 1..length),
            // The first six digits name the issuer.
            Self::Card => (6..length - 1, length - 1..length),
            // With a second digit to choose, the check never has to be an X.
            Self::Isbn10 => (1..8, 8..10),
        }
    }
}

/// Another number that passes the same check as `example`, if that passes one.
pub(crate) fn checked_like(example: &str, serial: u64) -> Option<String> {
    let is_separator = |byte: &u8| matches!(byte, b' ' | b'-');
    let mut code: Vec<u8> = example.bytes().filter(|byte| !is_separator(byte)).collect();
    if !code.iter().all(u8::is_ascii_alphanumeric) {
        return None;
    }
    let schemes = [Scheme::Iban, Scheme::Ean, Scheme::Card, Scheme::Isbn10];
    let scheme = schemes.into_iter().find(|scheme| scheme.accepts(&code))?;
    let (varied, check) = scheme.places(code.len());
    write_digits(code[varied].iter_mut().filter(|byte| byte.is_ascii_digit()), serial);
    (0..100).find(|&attempt| {
        write_digits(code[check.clone()].iter_mut(), attempt);
        scheme.accepts(&code)
    })?;
    let mut code = code.into_iter();
    let spaced = |byte| if is_separator(&byte) { Some(byte) } else { code.next() };
    Some(example.bytes().filter_map(spaced).map(char::from).collect())
}

fn write_digits<'a>(places: impl DoubleEndedIterator<Item = &'a mut u8>, mut number: u64) {
    for place in places.rev().take(MOST_VARIED) {
        (*place, number) = (b'0' + (number % 10) as u8, number / 10);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn new_numbers_pass_the_check_of_their_example() {
        let published = [
            ("DE89 3704 0044 0532 0130 00", Scheme::Iban),
            ("GB82WEST12345698765432", Scheme::Iban),
            ("4111-1111-1111-1111", Scheme::Card),
            ("378282246310005", Scheme::Card),
            ("978-0-306-40615-7", Scheme::Ean),
            ("036000291452", Scheme::Ean),
            ("080442957X", Scheme::Isbn10),
        ];
        for (example, scheme) in published {
            let passes = |text: &str| scheme.accepts(text.replace([' ', '-'], "").as_bytes());
            assert!(passes(example), "{example}");
            let values: HashSet<_> =
                (0..500).map(|serial| crate::shaped_like(example, (1 << 40) + serial)).collect();
            assert_eq!(values.len(), 500, "{example}");
            assert!(values.iter().all(|own| passes(own) && own.len() == example.len()));
        }
    }

    #[test]
    fn a_text_that_fails_every_check_has_no_scheme() {
        for text in
            ["DE88370400440532013000", "4111111111111112", "9780306406158", "", "茶壶茶壶茶"]
        {
            assert_eq!(checked_like(text, 1), None, "{text}");
        }
    }
}
