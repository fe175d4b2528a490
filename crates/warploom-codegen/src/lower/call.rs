//! Inlines calls of functions and closures.

use std::collections::HashMap;
use std::rc::Rc;

use warploom_syntax::{self as syntax, Closure, Expr, Pattern, Position};

use super::{Blame, Code, Error, Flow, Frame, Lowering, Stop, Typed};
use crate::ir::{Operand, Value};
use crate::{Body, Function, Item, StructKind, Type};

/// The path of a function, from its own or that of its twin's closure, without generic arguments.
fn stem(path: &str) -> &str {
    path.split('<').next().unwrap_or(path).trim_end_matches("::{{closure}}").trim_end_matches("::on_device")
}

impl Lowering {
    pub(super) fn call(
        &mut self,
        callee: syntax::Item,
        named: Option<syntax::Item>,
        arguments: &[Expr],
        at: Position,
    ) -> Flow<Operand> {
        let callee = self.item_callee(callee);
        if let Some(Item::Path(named)) = named.map(|named| self.item(named))
            && stem(named()) != stem(callee.path)
        {
            let (named, marked, location) = (stem(named()), stem(callee.path), self.blame(at).location);
            return Err(Stop::Failed(Box::new(Error::Shadowed { named, marked, location })));
        }
        match (&callee.body, arguments) {
            (Body::Primitive, [left, right]) => self.partial_cmp(left, right, callee.result),
            _ => self.call_function(callee, arguments, at),
        }
    }

    pub(super) fn call_function<'e>(
        &mut self,
        callee: Function,
        arguments: impl IntoIterator<Item = &'e Expr>,
        at: Position,
    ) -> Flow<Operand> {
        let (mut values, mut arguments, mut blame) = (Vec::new(), arguments.into_iter().peekable(), self.blame(at));
        if let (Body::Tree { syntax, .. }, Some(receiver), None) =
            (&callee.body, arguments.peek(), &self.frame().caller)
            && self.decode(syntax).locals.first().is_some_and(|first| first == "self")
        {
            blame.subject = self.spell(receiver);
        }
        for (argument, wanted) in arguments.zip(&callee.parameters) {
            let place = self.place_for(argument, matches!(wanted, Type::Reference(_, true)))?;
            values.push(self.adjust(place, wanted)?);
        }
        self.invoke(callee, values, Some(blame))
    }

    /// The source text of a variable, or of a field of one.
    fn spell(&mut self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Local { local } => Some(self.frame().code.tree.locals[*local as usize].clone()),
            Expr::Field { base, name } => Some(format!("{}.{name}", self.spell(base)?)),
            _ => None,
        }
    }

    /// Runs `callee` on values of its parameters' types. Only the kernel itself has no `caller`.
    pub(super) fn invoke(&mut self, callee: Function, arguments: Vec<Operand>, caller: Option<Blame>) -> Flow<Operand> {
        let Function { path, result, body, .. } = callee;
        let (file, syntax, items) = match body {
            Body::Tree { file, syntax, items } => (file, syntax, items),
            Body::Intrinsic { name, context } => {
                let value = self.define(result.clone(), Value::Intrinsic { name, context, arguments });
                return Ok(if result.is_empty() { Operand::Zero(result) } else { value });
            }
            Body::Math(name) => return Ok(self.define(result, Value::Math(name, arguments))),
            Body::Builtin(builtin) => return self.builtin(builtin, arguments, result, caller),
            Body::Primitive => unreachable!("operators handle their primitive forms"),
        };
        let tree = self.decode(syntax);
        let instance = Some((path, arguments.iter().map(|argument| self.type_of(argument)).collect()));
        if let (Some(first), Some(caller)) = (self.frames.iter().position(|frame| frame.instance == instance), &caller)
        {
            let callers = self.frames[first..].iter().filter(|frame| frame.instance.is_some());
            let cycle = callers.map(|frame| &frame.code.tree).chain([&tree]).map(|tree| format!("`{}`", tree.name));
            return Err(Stop::Failed(Box::new(Error::Recursion { cycle: cycle.collect(), location: caller.location })));
        }
        let frame = Frame {
            code: Rc::new(Code { file, tree: Rc::clone(&tree), items }),
            locals: vec![None; tree.locals.len()],
            labels: HashMap::new(),
            returns: 0,
            caller: caller.filter(|_| tree.blames_caller),
            instance,
        };
        self.run(frame, &tree.parameters, arguments, &tree.body, &result)
    }

    fn run(
        &mut self,
        frame: Frame,
        parameters: &[Pattern],
        arguments: Vec<Operand>,
        body: &Expr,
        result: &Type,
    ) -> Flow<Operand> {
        self.check_size()?;
        self.frames.push(frame);
        let value = self.exitable(result, |this, returns| {
            this.frame().returns = returns;
            for (pattern, argument) in parameters.iter().zip(arguments) {
                let argument = this.hold(argument);
                this.bind(pattern, argument)?;
            }
            this.value_as(body, result)
        });
        self.frames.pop();
        value
    }

    /// A closure's value is a struct of what it captures: copies under `move`, else references.
    pub(super) fn closure(&mut self, closure: &Closure) -> Operand {
        let code = Rc::clone(&self.frame().code);
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for &local in &closure.captures {
            let place = self.frame().locals[local as usize].clone().expect("bound before it is captured");
            let value = if closure.moves { self.read(&place) } else { self.borrow(place, false) };
            fields.push((format!("{}_{local}", code.tree.locals[local as usize]), self.type_of(&value)));
            values.push(value);
        }
        let ty = Type::record("Closure", StructKind::Closure(self.closures.len()), fields);
        self.closures.push((code, Rc::new(closure.clone())));
        self.define(ty, Value::Aggregate(values))
    }

    pub(super) fn call_closure(&mut self, closure: &Expr, arguments: &[Expr]) -> Flow<Operand> {
        let closure = self.place(closure)?;
        let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Flow<_>>()?;
        self.invoke_closure(closure, arguments)
    }

    pub(super) fn invoke_closure(&mut self, captures: Typed, arguments: Vec<Operand>) -> Flow<Operand> {
        let mut captures = self.peel(captures);
        let Type::Struct(structure) = &captures.ty else { return self.unsupported("only closures can be called") };
        let StructKind::Closure(id) = structure.kind else { return self.unsupported("only closures can be called") };
        let (code, closure) = self.closures[id].clone();
        // Called once, a closure may change its captures although its own variable is immutable.
        if closure.moves && self.is_frozen(&captures.place) {
            let value = self.read(&captures);
            captures = self.hold_mutable(value);
        }
        let mut locals = vec![None; code.tree.locals.len()];
        for (position, &local) in closure.captures.iter().enumerate() {
            let field = captures.field(position);
            locals[local as usize] = Some(if closure.moves { field } else { self.follow(&field) });
        }
        let mut values = Vec::new();
        for (argument, &ty) in arguments.into_iter().zip(&closure.types) {
            let Item::Type(ty) = code.items[ty as usize] else { unreachable!("the macro recorded a type here") };
            values.push(self.coerce(argument, &ty())?);
        }
        let frame = Frame { code, locals, labels: HashMap::new(), returns: 0, caller: None, instance: None };
        self.run(frame, &closure.parameters, values, &closure.body, &Type::Inferred)
    }
}
