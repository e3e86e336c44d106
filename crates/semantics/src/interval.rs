//! Bounds on the values of an expression.

use kindred_model::{BinaryOp, Overflow, Type, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: i32,
    pub max: i32,
}

impl Interval {
    pub const ALL: Self = Self::new(i32::MIN, i32::MAX);
    pub const BOOLEAN: Self = Self::new(0, 1);

    pub const fn new(min: i32, max: i32) -> Self {
        Self { min, max }
    }

    pub const fn point(value: i32) -> Self {
        Self::new(value, value)
    }

    pub fn of(ty: Type) -> Self {
        Self::new(ty.min, ty.max)
    }

    /// Anything, if the exact bounds would wrap.
    pub fn exact(min: i64, max: i64) -> Self {
        match (min.try_into(), max.try_into()) {
            (Ok(min), Ok(max)) => Self::new(min, max),
            _ => Self::ALL,
        }
    }

    pub fn single(self) -> Option<i32> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, value: i32) -> bool {
        self.min <= value && value <= self.max
    }

    pub fn within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min <= other.max && other.min <= self.max
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The part within `bounds`, or if there is none, the nearest bound.
    pub fn clamped(self, bounds: Self) -> Self {
        Self::new(self.min.clamp(bounds.min, bounds.max), self.max.clamp(bounds.min, bounds.max))
    }

    /// The bits that tell its values apart.
    pub fn width(self) -> u32 {
        u32::BITS - self.max.abs_diff(self.min).leading_zeros()
    }

    /// What these values become when stored in the type.
    pub fn stored(self, ty: Type) -> Self {
        match ty.overflow {
            _ if self.within(Self::of(ty)) => self,
            Overflow::Wrap => Self::of(ty),
            Overflow::Fault => self.clamped(Self::of(ty)),
        }
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        match op {
            UnaryOp::Not => self.binary(BinaryOp::Equal, Self::point(0)),
            UnaryOp::Negate => Self::point(0).binary(BinaryOp::Subtract, self),
            UnaryOp::Complement => Self::new(!self.max, !self.min),
        }
    }

    /// A division by zero counts as 0.
    pub fn binary(self, op: BinaryOp, right: Self) -> Self {
        if let (Some(left), Some(right)) = (self.single(), right.single()) {
            return Self::point(op.apply(left, right).unwrap_or(0));
        }
        let [a, b, c, d] = [self.min, self.max, right.min, right.max].map(i64::from);
        let corners = |apply: fn(i64, i64) -> i64| {
            let values = [apply(a, c), apply(a, d), apply(b, c), apply(b, d)];
            Self::exact(values.into_iter().fold(i64::MAX, i64::min), values.into_iter().fold(i64::MIN, i64::max))
        };
        let decided = |always: bool, never: bool| Self::new(always.into(), (!never).into());
        let shift_is_plain = right.within(Self::new(0, 31));
        match op {
            BinaryOp::Add => Self::exact(a + c, b + d),
            BinaryOp::Subtract => Self::exact(a - d, b - c),
            BinaryOp::Multiply => corners(|x, y| x * y),
            BinaryOp::Divide if !right.contains(0) => corners(|x, y| x / y),
            BinaryOp::Divide if a >= 0 && c >= 0 => Self::exact(0, b),
            BinaryOp::Remainder => {
                let largest = (c.abs().max(d.abs()) - 1).max(0);
                Self::exact(a.clamp(-largest, 0), b.clamp(0, largest))
            }
            BinaryOp::BitAnd if a >= 0 && c >= 0 => Self::exact(0, b.min(d)),
            BinaryOp::BitAnd if a >= 0 || c >= 0 => Self::exact(0, if a >= 0 { b } else { d }),
            BinaryOp::BitOr | BinaryOp::BitXor if a >= 0 && c >= 0 => {
                Self::exact(0, (1 << Self::exact(0, b.max(d)).width()) - 1)
            }
            BinaryOp::ShiftLeft if shift_is_plain => corners(|x, y| x << y),
            BinaryOp::ShiftRight if shift_is_plain => corners(|x, y| x >> y),
            BinaryOp::Equal => decided(false, !self.overlaps(right)),
            BinaryOp::NotEqual => decided(!self.overlaps(right), false),
            BinaryOp::Less => decided(b < c, a >= d),
            BinaryOp::LessOrEqual => decided(b <= c, a > d),
            BinaryOp::Greater => decided(a > d, b <= c),
            BinaryOp::GreaterOrEqual => decided(a >= d, b < c),
            BinaryOp::And | BinaryOp::Or => Self::BOOLEAN,
            _ => Self::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::*;

    #[test]
    fn bounds_hold_for_every_operator() {
        let values = [i32::MIN, i32::MIN + 1, -256, -3, -1, 0, 1, 2, 5, 31, 32, 255, 1 << 30, i32::MAX];
        let pairs = values.iter().flat_map(|&min| values.map(|max| Interval::new(min, max)));
        let intervals: Vec<_> = pairs.filter(|interval| interval.min <= interval.max).collect();
        let inside = |interval: Interval| values.into_iter().filter(move |&value| interval.contains(value));
        let arithmetic = [Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight];
        for &left in &intervals {
            for op in [UnaryOp::Not, UnaryOp::Negate, UnaryOp::Complement] {
                assert!(inside(left).all(|x| left.unary(op).contains(op.apply(x))), "{op:?} {left:?}");
            }
            for op in arithmetic.into_iter().chain([Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]) {
                for &right in &intervals {
                    let bounds = left.binary(op, right);
                    let mut results = inside(left).flat_map(|x| inside(right).map(move |y| op.apply(x, y)));
                    assert!(results.all(|value| bounds.contains(value.unwrap_or(0))), "{left:?} {op:?} {right:?}");
                }
            }
        }
    }
}
