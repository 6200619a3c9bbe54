#pragma once

#include "model/base/progress.h"
#include "model/core/device.h"
#include "model/graph/listing.h"
#include "model/graph/rewrite.h"

#include <map>
#include <ostream>

namespace moduscope {

class Network;
namespace ir {
struct Graph;
}

/// Watches one run.
struct Observer {
    /// Called right after each tapped site, with its tensors in order. Later operators may
    /// overwrite them in place, so copy what you keep.
    std::function<void(SiteId, const std::vector<Tensor>&)> onOutput;
    /// Checked between operators.
    Progress progress;
    /// Called as each tapped site starts, with the tensors that it takes other than weights.
    std::function<void(SiteId, const std::vector<Tensor>&)> onInput;
};

/// An operator has failed. The message names it and the shapes of its arguments.
class ForwardError : public Error {
public:
    ForwardError(SiteId site, const std::string& message, std::string details)
        : Error(message, std::move(details))
        , m_site(site)
    {
    }

    /// The operator's, or else that of the call around it.
    SiteId site() const { return m_site; }

private:
    SiteId m_site;
};

/// A program bound to a network's tensors on one device. A run leaves the network and the
/// inputs as they were.
class Executable {
public:
    virtual ~Executable() = default;

    /// `inputs` follow Listing::inputs; optional ones may be undefined. Returns the output's
    /// tensors in order, named where they sit in a dict. Throws ForwardError.
    virtual NamedTensors run(const std::vector<Tensor>& inputs, const Observer& observer) = 0;
};

/// The `extra/` files of an archive, by name.
using ExtraFiles = std::map<std::string, std::string>;

/// What runs a network. Everything above this interface is written once for all file formats.
/// Programs are immutable and may be used from several threads.
class Program {
public:
    virtual ~Program() = default;

    virtual const Listing& listing() const = 0;
    virtual const ExtraFiles& extraFiles() const = 0;

    /// `taps` says by SiteId which sites the observer is told about. Site 0 is never reported:
    /// its output is the run's.
    virtual std::unique_ptr<Executable> prepare(const Network& network, const RunOptions& options,
                                                const std::vector<bool>& taps) const = 0;

    /// Writes the forward pass, with the network's tensors, into an empty graph for the evaluation
    /// plan or for training. Throws Error for a program that no such graph can hold.
    virtual void lower(const Network& /*network*/, const RunOptions& /*options*/,
                       ir::Graph& /*graph*/) const
    {
        fail("its kind of program has none");
    }

    /// Throws Error for a change that does not fit the graph.
    virtual std::shared_ptr<const Program> rewritten(const Rewrite& rewrite) const = 0;

    /// Whether it differs from the file's.
    virtual bool hasEdits() const { return false; }
    /// A hash of its operators and constants as they are now, without the network's tensors.
    virtual std::string digest() const { return {}; }

    /// Writes the program with the network's tensors, in the format that it came from.
    virtual void save(const Network& network, const ExtraFiles& extraFiles,
                      std::ostream& stream) const = 0;
};

} // namespace moduscope
