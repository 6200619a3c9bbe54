#pragma once

#include "widgets/common/banner.h"

namespace moduscope {

class Workspace;

/// The window's banner, with the errors and warnings of the latest requests.
///
/// One action can cause several jobs. What one of them says stays up, whatever the others do,
/// until all have ended and the user has asked for something new.
class NoticeBar : public Banner {
    Q_OBJECT
public:
    explicit NoticeBar(Workspace& workspace, QWidget* parent = nullptr);

private:
    /// Both since the workers were last idle.
    QStringList m_warnings;
    bool m_hasFailed = false;
    /// What was said on opening the model holds until it is dismissed or replaced.
    QStringList m_aboutTheFile;
};

} // namespace moduscope
