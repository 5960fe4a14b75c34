//! Decimal digits, eight at a time within one register.

const EACH_BYTE: u64 = u64::MAX / 0xff;

/// The value and the count of the 1 to 19 digits that `bytes` begin with.
///
/// Gives up on anything else, and near the end of the bytes.
#[inline(always)]
pub(super) fn leading_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let (mut value, mut count) = up_to_eight(bytes.first_chunk()?)?;
    if count == 8 {
        while let Some(digit @ b'0'..=b'9') = bytes.get(count) {
            if count == 19 {
                return None;
            }
            value = 10 * value + u64::from(digit - b'0');
            count += 1;
        }
    }
    Some((value, count))
}

#[inline(always)]
fn up_to_eight(bytes: &[u8; 8]) -> Option<(u64, usize)> {
    let digits = u64::from_le_bytes(*bytes) ^ (EACH_BYTE * u64::from(b'0'));
    // A byte above nine gets its top bit set. A carry spoils only the bytes after such a one.
    let others = (digits.wrapping_add(EACH_BYTE * (0x80 - 10)) | digits) & (EACH_BYTE * 0x80);
    let count = others.trailing_zeros() / 8;
    if count == 0 {
        return None;
    }
    // The shift pads with leading zeros. Each product then joins neighbours into a group twice as long.
    let ones = digits << (64 - 8 * count);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_is_read_up_to_any_byte_that_is_no_digit() {
        for count in 0..=20 {
            let digits = &"90817263549081726354"[..count];
            let expected = digits.parse().ok().map(|value| (value, count));
            for end in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                let bytes = [digits.as_bytes(), &[end], b"12345678"].concat();
                assert_eq!(leading_number(&bytes), expected, "{digits} {end}");
            }
        }
    }
}
