#pragma once

#include <QWidget>

namespace moduscope {

class RecentFiles;

/// What the window shows until a model is open.
class WelcomePage : public QWidget {
    Q_OBJECT
public:
    explicit WelcomePage(RecentFiles& recent, QWidget* parent = nullptr);

signals:
    void openRequested();
    void importRequested();
    void predictionsRequested();
    void demoRequested();
};

} // namespace moduscope
