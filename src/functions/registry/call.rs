//! One call of a built-in while it is planned: choosing the form, and preparing its body.

use std::collections::HashMap;

use regex::{Regex, RegexBuilder};

use super::re2::{Classes, translate};
use super::signature::{Accepts, Fit, Role};
use super::{Body, Form, Function, Nature, Properties};
use crate::error::{Error, Result, Span};
use crate::types::{Datetime, Field, Scalar, Type, Value};

/// What a query's `set` statements and its session decide.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// One instant for the whole query.
    pub now: Datetime,
    pub is_adxlite: bool,
    pub database_name: String,
    pub files: crate::file::FileAccess,
    pub options: HashMap<String, Scalar>,
    /// Kept options whose values can no longer be worked out, each with the reason.
    pub invalid_options: HashMap<String, Error>,
}

impl Settings {
    /// Fails if the option is invalid, so that only what reads it does.
    pub fn option(&self, name: &str) -> Result<Option<&Scalar>> {
        self.invalid_options.get(name).map_or(Ok(self.options.get(name)), |error| Err(error.clone()))
    }

    pub fn query_now(&self) -> Result<Datetime> {
        self.option("query_now").map(|_| self.now)
    }
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// The type that the body will see.
    pub ty: Type,
    pub constant: Option<Scalar>,
    /// The name that the argument would have as a column.
    pub name: Option<String>,
    /// Written as that name and nothing more.
    pub is_bare_name: bool,
    /// Written as `typeof(...)`.
    pub is_type: bool,
    pub span: Span,
}

/// Arguments are counted as the signature lists them: constants and those left out are included.
pub struct Call<'a> {
    pub settings: &'a Settings,
    pub arguments: Vec<Argument>,
    pub result: Type,
    /// Set by a function with several results, or one that names its own. A scalar body then returns
    /// them as a dynamic array, and an aggregate as a column each.
    pub outputs: Vec<Field>,
    /// Set by an aggregate that only carries each argument after the first to the result in its position.
    pub carries_arguments: bool,
    /// The entry's, to which a body may add what depends on the constants.
    pub properties: Properties,
}

/// A call that is ready to run.
pub struct ResolvedCall {
    /// Never [`Body::Prepare`].
    pub body: Body,
    /// The arguments that the body gets: their positions in the call, and what they must be cast to.
    pub passed: Vec<(usize, Argument)>,
    /// The position of an aggregate's condition.
    pub condition: Option<usize>,
    pub result: Type,
    pub outputs: Vec<Field>,
    pub carries_arguments: bool,
    pub properties: Properties,
    /// The `const` arguments, each with its position in the call.
    pub constants: Vec<(usize, Scalar)>,
    /// The position of a dynamic argument that was converted, unasked, to a number or a time.
    pub converted_dynamic: Option<usize>,
}

impl Call<'_> {
    /// Null unless the argument is constant.
    pub fn constant(&self, index: usize) -> Value<'_> {
        self.arguments
            .get(index)
            .and_then(|argument| argument.constant.as_ref())
            .map_or(Value::Null, Scalar::value)
    }

    pub fn is_constant(&self, index: usize) -> bool {
        self.arguments.get(index).is_some_and(|argument| argument.constant.is_some())
    }

    pub fn ty(&self, index: usize) -> Type {
        self.arguments.get(index).map_or(Type::Dynamic, |argument| argument.ty)
    }

    /// Empty for an argument without a name.
    pub fn name(&self, index: usize) -> &str {
        self.arguments.get(index).and_then(|argument| argument.name.as_deref()).unwrap_or("")
    }

    /// Has the argument cast before the body sees it.
    pub fn convert(&mut self, index: usize, ty: Type) {
        if let Some(argument) = self.arguments.get_mut(index) {
            argument.constant = argument.constant.take().map(|constant| constant.convert(ty));
            argument.ty = ty;
        }
    }

    pub fn regex(&self, index: usize) -> Result<Regex> {
        compile_regex(self.constant(index).as_str()).map_err(|error| self.blame(index, error))
    }

    /// An error that points at an argument.
    pub fn error(&self, index: usize, message: impl Into<String>) -> Error {
        self.blame(index, Error::translation(message))
    }

    fn blame(&self, index: usize, error: Error) -> Error {
        match self.arguments.get(index) {
            Some(argument) if argument.span != Span::default() => error.at(argument.span),
            _ => error,
        }
    }
}

pub fn compile_regex(pattern: &str) -> Result<Regex> {
    let build =
        |pattern: &str| RegexBuilder::new(pattern).size_limit(32 << 20).dfa_size_limit(16 << 20).build();
    let mut built = build(pattern);
    for classes in [Classes::Nested, Classes::Flat] {
        if let Err(regex::Error::Syntax(_)) = built {
            built = build(&translate(pattern, classes));
        }
    }
    built.map_err(|error| match error {
        regex::Error::Syntax(report) => {
            let reason = report.lines().last().unwrap_or("").trim_start_matches("error: ");
            Error::translation(format!("bad regular expression: {reason}"))
        }
        _ => Error::translation("this regular expression is too large").hint("use smaller repetition counts"),
    })
}

impl Function {
    pub fn bind(&self, arguments: Vec<Argument>, settings: &Settings) -> Result<ResolvedCall> {
        if self.nature == Nature::Refused {
            return Err(Error::unsupported(format!("`{}` is not supported", self.name)).hint(self.about));
        }
        let (fit, form) = self.best_form(&arguments).ok_or_else(|| self.mismatch(&arguments))?;

        let converted_dynamic = arguments.iter().zip(&fit.slots).position(|(argument, (parameter, ty))| {
            let is_quantity = ty.is_number() || matches!(ty, Type::Datetime | Type::Timespan);
            argument.ty == Type::Dynamic && is_quantity && matches!(parameter.accepts, Accepts::OneOf(_))
        });
        let mut call = Call {
            settings,
            arguments,
            result: fit.result,
            outputs: Vec::new(),
            carries_arguments: false,
            properties: self.properties.clone(),
        };
        for (index, &(parameter, ty)) in fit.slots.iter().enumerate() {
            if index == call.arguments.len() {
                let constant = Some(parameter.default.clone().unwrap_or(Scalar::null(ty)));
                call.arguments.push(Argument {
                    ty,
                    constant,
                    name: None,
                    is_bare_name: false,
                    is_type: false,
                    span: Span::default(),
                });
            }
            call.convert(index, ty);
            if parameter.role == Role::Constant && !call.is_constant(index) {
                return Err(
                    call.error(index, format!("`{}` needs a constant for `{}`", self.name, parameter.name))
                );
            }
        }
        let mut body = form.body.clone();
        while let Body::Prepare(make) = body {
            body = make(&mut call)?;
        }
        let role = |index: usize| fit.slots[index].0.role;
        let constants = call.arguments.iter().enumerate().filter(|(index, _)| role(*index) == Role::Constant);
        Ok(ResolvedCall {
            body,
            properties: call.properties,
            constants: constants.filter_map(|(index, it)| Some((index, it.constant.clone()?))).collect(),
            condition: (0..fit.slots.len()).find(|&index| role(index) == Role::Condition),
            passed: call
                .arguments
                .into_iter()
                .enumerate()
                .filter(|(index, _)| role(*index) == Role::Value)
                .collect(),
            result: call.result,
            outputs: call.outputs,
            carries_arguments: call.carries_arguments,
            converted_dynamic,
        })
    }

    /// Whether a form takes arguments of these types.
    pub fn accepts(&self, arguments: &[Argument]) -> bool {
        self.best_form(arguments).is_some()
    }

    fn best_form(&self, arguments: &[Argument]) -> Option<(Fit<'_>, &Form)> {
        let counted = |ty| if self.counts_bools && ty == Type::Bool { Type::Long } else { ty };
        let given: Vec<_> =
            arguments.iter().map(|argument| (counted(argument.ty), argument.is_type)).collect();
        let fits = self.forms.iter().filter_map(|form| Some((form.signature()?.fit(&given)?, form)));
        fits.min_by_key(|(fit, _)| fit.cost)
    }

    fn mismatch(&self, arguments: &[Argument]) -> Error {
        let types: Vec<&str> = arguments.iter().map(|argument| argument.ty.name()).collect();
        let error = Error::translation(format!("`{}` cannot take ({})", self.name, types.join(", ")));
        match self.string_hint {
            Some(hint) if types.contains(&"string") => error.hint(hint),
            _ if !self.name.starts_with(char::is_alphabetic) => {
                error.hint("convert one side, with `tolong`, `toreal`, `todatetime` or `totimespan`")
            }
            _ => error.hint(self.usages().collect::<Vec<_>>().join("\n")),
        }
    }
}
