import io.apicurio.common.apps.config.DynamicConfigPropertyList;
import java.util.List;
import javax.enterprise.context.ApplicationScoped;
import javax.enterprise.inject.Produces;

/** Stands in for the Quarkus extension that lists the settings which can change at run time. */
@ApplicationScoped
public class NoDynamicSettings {
  @Produces
  DynamicConfigPropertyList none() {
    return new DynamicConfigPropertyList(List.of());
  }
}
