#pragma once

#include "model/base/progress.h"

#include <utility>

namespace moduscope {

/// Lets a job be cancelled where a model's code runs on this thread and no Progress can be passed:
/// below LibTorch, which calls a script's methods as it loads and saves, and within a rewrite.
class StopScope {
public:
    explicit StopScope(const Progress& progress)
        : m_progress{progress.stop}
        , m_outer(std::exchange(innermost(), this))
    {
    }

    ~StopScope() { innermost() = m_outer; }
    StopScope(const StopScope&) = delete;
    StopScope& operator=(const StopScope&) = delete;

    /// Outside any scope it is never cancelled.
    static const Progress& progress()
    {
        static const Progress endless;
        return innermost() != nullptr ? innermost()->m_progress : endless;
    }

private:
    static const StopScope*& innermost()
    {
        thread_local const StopScope* scope = nullptr;
        return scope;
    }

    Progress m_progress;
    const StopScope* m_outer;
};

} // namespace moduscope
