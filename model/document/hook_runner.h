#pragma once

#include "model/document/preview.h"

namespace moduscope {

/// One thing to keep of one node.
struct Hook {
    enum class Role { Output, Input, Gradient, GradCam, Attention };

    QString path;
    Role role = Role::Output;

    bool operator==(const Hook&) const = default;
};

/// What gradients are taken of.
struct Target {
    enum class Kind { TopClass, Class, Loss };

    Kind kind = Kind::TopClass;
    /// For Kind::Class.
    int64_t classId = 0;

    bool operator==(const Target&) const = default;
};

/// One tensor that a hook kept.
struct Record {
    Hook hook;
    /// As Capture::tensorsOf() names it.
    QString name;
    Tensor tensor;
};

struct Recording {
    /// In the order of the hooks, then of the calls.
    std::vector<Record> records;
    QStringList warnings;
    int64_t keptBytes = 0;
    /// The class whose score or loss the gradients are of.
    std::optional<int64_t> classId;
};

/// Keeps what some hooks see of the current sample up to date, in a pass of its own.
class HookRunner : public QObject {
    Q_OBJECT
public:
    struct Request {
        std::vector<Hook> hooks;
        Target target;
        int64_t budget = 1'000'000'000;

        bool operator==(const Request&) const = default;
    };

    HookRunner(Document& document, DataSource& data, Preview& preview, Jobs& jobs);

    /// Opening another model takes its hooks away.
    const Request& request() const { return m_request; }
    void setRequest(Request request);

    /// If the forward pass fails, it has what was kept until then.
    const Recording& result() const { return m_result; }
    const std::optional<Problem>& problem() const { return m_problem; }
    bool isRunning() const { return m_job.isRunning(); }

signals:
    void requestChanged();
    /// The result, or the problem.
    void changed();

private:
    void refresh();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    NewestJob m_job;
    Request m_request;
    Recording m_result;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
