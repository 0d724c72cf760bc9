//! The one text about an item that hover, the REPL and the library's reference show.

use std::fmt;

use zyn_check::{Checked, Documentation, Kind, Target};
use zyn_plan::Plan;
use zyn_types::Program;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub documentation: Documentation,
    /// Of a function: `pure, linear`, or `none`.
    pub traits: Option<String>,
}

impl Description {
    /// The program's diagnostics must have been taken. If one was an error, only the library's functions
    /// have traits.
    pub fn of(program: &mut Checked, target: Target, has_errors: bool) -> Description {
        let function = target.function().filter(|&id| {
            program.kind_of(target) != Kind::Constant
                && !program.is_interface_method(id)
                && (!has_errors || program.is_library_function(id))
        });
        let traits = function.map(|id| Plan::for_questions(program).traits(id).to_string());
        Description { documentation: program.documentation(target), traits }
    }

    /// Of everything that a path such as `Array.sum` means.
    pub fn of_path(program: &mut Checked, path: &str) -> Vec<Description> {
        program.find(path).into_iter().map(|named| Description::of(program, named.target, false)).collect()
    }

    /// The head of its owner, and its signature.
    pub fn code(&self) -> String {
        let Documentation { owner, signature, .. } = &self.documentation;
        owner.as_ref().map_or_else(|| signature.clone(), |owner| format!("{owner}\n{signature}"))
    }

    /// Its comment and its traits, as paragraphs of Markdown.
    pub fn paragraphs(&self) -> impl Iterator<Item = String> {
        let comment = Some(self.documentation.comment.clone()).filter(|comment| !comment.is_empty());
        comment.into_iter().chain(self.traits.as_ref().map(|traits| format!("Traits: {traits}")))
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.code())?;
        self.paragraphs().try_for_each(|paragraph| write!(f, "\n\n{paragraph}"))
    }
}
