//! A tree of XML elements that hold attributes and no text.

use std::io;

use quick_xml::Writer;

pub const SIGNATURE: &str = "<!-- Written by Casewright. -->";

pub struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    children: Vec<Element>,
}

pub fn element(name: &'static str) -> Element {
    Element { name, attributes: Vec::new(), children: Vec::new() }
}

impl Element {
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        // XML has no way to write most control characters.
        self.attributes.push((name, value.to_string().replace(char::is_control, " ")));
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Element>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn document(&self) -> String {
        let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
        self.write(&mut writer).expect("writing to memory cannot fail");
        let body = String::from_utf8_lossy(writer.get_ref());
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{SIGNATURE}\n{body}\n")
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let attributes = self.attributes.iter().map(|(name, value)| (*name, value.as_str()));
        let start = writer.create_element(self.name).with_attributes(attributes);
        match self.children.as_slice() {
            [] => start.write_empty()?,
            children => {
                start.write_inner_content(|w| children.iter().try_for_each(|c| c.write(w)))?
            }
        };
        Ok(())
    }
}
