#pragma once

#include <QWidget>

namespace moduscope {

class RecentFiles;
struct Commands;

/// What the window shows until a model is open.
class StartPage : public QWidget {
    Q_OBJECT
public:
    StartPage(const Commands& commands, QAction& demo, RecentFiles& recent);

signals:
    /// Such as "timm:resnet18", or a name on Hugging Face.
    void nameEntered(const QString& name);

private:
    QWidget* createDropZone(const Commands& commands);
    QLayout* createChoices(const Commands& commands, QAction& demo);
};

} // namespace moduscope
