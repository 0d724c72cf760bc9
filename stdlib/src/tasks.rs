//! What `zyn/tasks.zyn` needs of the runtime. A value goes in and comes out as one reference.
//!
//! Starting and awaiting are pure, because what a task does counts where its closure is made.

use zyn_plugin::generic::T;
use zyn_plugin::runtime::TaskHandle;
use zyn_plugin::{Context, Host, Instance, Stop, export};

#[export(on = "TaskHandle", pure)]
fn has_threads(context: &Context) -> bool {
    context.can_start_tasks()
}

#[export(on = "TaskHandle", pure)]
fn threads(context: &Context) -> Result<i64, Stop> {
    Ok(context.task_threads()? as i64)
}

#[export(on = "TaskHandle", pure)]
fn start(context: &Context, job: Instance<T>, is_speculative: bool) -> Result<Host<TaskHandle>, Stop> {
    context.start_task(&job, is_speculative).map(Host::new)
}

/// The same object, but the optimiser cannot know that.
#[export(on = "TaskHandle", pure)]
fn opaque<'h>(value: Instance<'h, T>) -> Instance<'h, T> {
    value
}

#[export(on = "TaskHandle", pure)]
fn pack(context: &Context, value: Instance<T>) -> Result<Host<TaskHandle>, Stop> {
    context.pack_for_tasks(&value).map(Host::new)
}

#[export(on = "TaskHandle", pure)]
fn settle(context: &Context, this: Host<TaskHandle>) -> Result<bool, Stop> {
    context.settle(&this)
}

#[export(on = "TaskHandle", pure)]
fn result(context: &Context, this: Host<TaskHandle>) -> Result<Instance<'_, T>, Stop> {
    context.read_handle(&this).map(Instance::from)
}

#[export(on = "TaskHandle", pure)]
fn identity_of(this: Host<TaskHandle>) -> i64 {
    this.identity() as i64
}

#[export(on = "TaskHandle")]
fn share(context: &Context, value: Instance<T>) -> Result<Host<TaskHandle>, Stop> {
    context.new_shared(&value).map(Host::new)
}

/// Unlike a result, it may differ from one call to the next.
#[export(on = "TaskHandle")]
fn latest(context: &Context, this: Host<TaskHandle>) -> Result<Instance<'_, T>, Stop> {
    result(context, this)
}

#[export(on = "TaskHandle")]
fn begin_update(context: &Context, this: Host<TaskHandle>) -> Result<Instance<'_, T>, Stop> {
    context.begin_update(&this).map(Instance::from)
}

#[export(on = "TaskHandle")]
fn end_update(context: &Context, value: Instance<T>) -> Result<(), Stop> {
    context.end_update(&value)
}
