#pragma once

#include "model/formats/torchscript/archive.h"

#include <torch/csrc/jit/ir/ir.h>

namespace moduscope::torchscript {

// A loaded ScriptModule cannot be hooked, so the graph that runs gets operators of our own.

/// Inserts a node that notes which operator is about to run, and lets the run be cancelled.
void insertCheckpoint(jit::Graph& graph, SiteId site, c10::ArrayRef<jit::Value*> arguments);

// These insert a node that hands the observer what a site takes, and what it gives.
void insertEntry(jit::Graph& graph, SiteId site, c10::ArrayRef<jit::Value*> values);
void insertTap(jit::Graph& graph, SiteId site, c10::ArrayRef<jit::Value*> values);

/// What those nodes talk to while a graph runs on this thread.
struct TapScope {
    TapScope(const Listing& sites, const Observer& watcher);
    ~TapScope();
    TapScope(const TapScope&) = delete;
    TapScope& operator=(const TapScope&) = delete;

    const Listing& listing;
    const Observer& observer;
    /// Of the last checkpoint passed.
    SiteId site = 0;
    c10::IValue arguments;
};

} // namespace moduscope::torchscript
