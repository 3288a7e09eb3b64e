//! What a pass decides and a later one needs, such as the layout of the frame. Unlike an analysis, it cannot be
//! computed from the code.

use std::any::Any;

use xllc_ir::{Diagnostic, Result};

pub trait Product: Any {
    /// The name of the pass that makes it.
    const MAKER: &'static str;
}

/// At most one value of each type.
#[derive(Default)]
pub struct Products(Vec<Box<dyn Any>>);

impl Products {
    pub fn put<T: Product>(&mut self, product: T) {
        self.0.retain(|each| !each.is::<T>());
        self.0.push(Box::new(product));
    }

    pub fn take<T: Product>(&mut self) -> Result<T> {
        self.take_if_made().ok_or_else(|| Diagnostic::new(format!("the pass `{}` must run first", T::MAKER)))
    }

    /// For what an optional pass makes.
    pub fn take_if_made<T: Product>(&mut self) -> Option<T> {
        let index = self.0.iter().position(|each| each.is::<T>())?;
        self.0.swap_remove(index).downcast().ok().map(|product| *product)
    }
}

#[cfg(test)]
mod tests {
    use super::{Product, Products};

    #[derive(Debug, PartialEq)]
    struct Size(u32);

    impl Product for Size {
        const MAKER: &'static str = "measure";
    }

    #[test]
    fn the_latest_product_is_taken_once_and_then_missed_by_name() {
        let mut products = Products::default();
        products.put(Size(1));
        products.put(Size(2));
        assert_eq!(products.take::<Size>().unwrap(), Size(2));
        assert_eq!(products.take::<Size>().unwrap_err().message, "the pass `measure` must run first");
    }
}
